"""A gdb server for a Cortex-M that always stands in a handler which has interrupted a task.

It does what OpenOCD, J-Link and pyOCD do and QEMU 7 does not: it has PSP, shortens runs of one
letter, and passes on console output. Usage: server.py IMAGE.bin HANDLER_PC TASK_PC
It prints its port, and at the end whether the target was left running.
"""
import re
import socket
import struct
import sys

PSP = 0x20000400
flash = open(sys.argv[1], 'rb').read()
handler, task = (int(word, 16) for word in sys.argv[2:4])
registers = [0] * 13 + [0x20001000, 0xfffffffd, handler]
frame = struct.pack('<8I', 0, 0, 0, 0, 0, 0xffffffff, task, 1 << 24)
files = {
    'target.xml': '<target><xi:include href="core.xml"/><feature name="m-system">'
                  "<reg name='MSP' regnum='26'/>\n<reg name='PSP'/></feature></target>",
    'core.xml': ''.join(f'<reg name="r{i}" bitsize="32"/>' for i in range(16)) * 3,
}


def answer(request):
    if request.startswith('qSupported:'):  # as pyOCD, which wants the colon
        return 'PacketSize=200;qXfer:features:read+'
    if match := re.fullmatch(r'qXfer:features:read:(.*):(\w+),(\w+)', request):
        rest, size = files[match[1]][int(match[2], 16):], int(match[3], 16)
        return ('m' if len(rest) > size else 'l') + rest[:size]
    if match := re.fullmatch(r'm(\w+),(\w+)', request):
        address, size = int(match[1], 16), int(match[2], 16)
        memory = frame.ljust(1024, b'\0')[address - PSP:] if address >= PSP else flash[address:]
        return memory[:size].hex() or 'E01'
    return {'?': 'S05', 'g': struct.pack('<16I', *registers).hex(),
            'p1b': struct.pack('<I', PSP).hex()}.get(request, '')


def packet(text):
    text = re.sub(r'(\w)\1{10}', r"\1*'", text)
    return f'${text}#{sum(text.encode()) % 256:02x}'


listener = socket.create_server(('127.0.0.1', 0))
print(listener.getsockname()[1], flush=True)
client = listener.accept()[0]
pending, running = '', False
while data := client.recv(4096):
    pending += data.decode()
    while match := re.search(r'\x03|\$([^#]*)#..', pending):
        pending = pending[match.end():]
        if match[1] is None:
            reply = packet('O68690a') + packet('T02') if running else ''
        else:
            reply = '+' if match[1] == 'c' else '+' + packet(answer(match[1]))
        running = match[1] == 'c'
        client.sendall(reply.encode())
print('running' if running else 'halted')
