/* What firmware and the readers of its dumps agree on: where the ring is, and how it looks as
 * lines of text. */
#ifndef FORMATS_DUMP_DEVICE_H
#define FORMATS_DUMP_DEVICE_H

/* The ring is one object in the firmware's ELF: the symbol's value and size are what to dump. In
 * a stripped file, the section of this name has the same bounds. The ring's header comes first,
 * and its capacity is the object's size. */
#define MSHOT_RING_SYMBOL  "mshot_ring"
#define MSHOT_RING_SECTION ".mshot_ring"

/* A line is the prefix and then bytes, each as two lower-case hex digits, with nothing between:
 *
 *     mshot1:DDDDDDDDOOOOOOOOSSSSSSSS<data>CCCCCCCC
 *
 * D tells one dump from another in a log that holds several, O is where the data lies in the ring,
 * S is the ring's size, and C is mshot_checksum() of all the bytes before it. These four are
 * little-endian words. A dump has a line for every multiple of MSHOT_LINE_DATA_BYTES below S, in
 * order, and only the last may be shorter. Other text may come before the prefix. */
#define MSHOT_LINE_PREFIX     "mshot1:"
#define MSHOT_LINE_DATA_BYTES 32

/* With this for S, the lines are a stream: the ring's header now and then, and each block once, end
 * to end with zeros between. O only rises, and another stream begins where it falls. */
#define MSHOT_STREAM_BYTES 0xffffffe0u

enum {
    MSHOT_LINE_HEAD_BYTES = 12,
    MSHOT_LINE_CHECKSUM_BYTES = 4,
};

#endif
