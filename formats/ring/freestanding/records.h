/* The records of a block and their fields. docs/format.md gives the meaning of each.
 *
 * A record is its type, its fields and a zero. A field is a varint tag, number << 1 | is_bytes,
 * then a varint, or a varint length and bytes. An absent number is 0. Readers skip what they do
 * not know, so a number is only ever added here, never changed or reused. */
#ifndef FORMATS_RING_RECORDS_H
#define FORMATS_RING_RECORDS_H

enum mshot_record_type {
    MSHOT_RECORD_RUN = 1,
    MSHOT_RECORD_TOTALS = 2,
    MSHOT_RECORD_EVENT = 3,
    MSHOT_RECORD_MODULE = 4,
    MSHOT_RECORD_SYMBOL = 5,
    MSHOT_RECORD_THREAD = 6,
    MSHOT_RECORD_MARK = 7,
    MSHOT_RECORD_CRASH = 8,
    MSHOT_RECORD_TASK = 9, /* another task at the moment of the crash; the fields of a crash */
    MSHOT_RECORD_EXIT = 10,
    MSHOT_RECORD_NOTE = 11,
    MSHOT_RECORD_COLUMNS = 12,
    MSHOT_RECORD_LOCATION = 13,
    MSHOT_RECORD_RECOVERY = 14, /* a moment: its thread survived its last crash, which is void */
    MSHOT_RECORD_IMAGE = 15,
    MSHOT_RECORD_BALANCE = 16,
    MSHOT_RECORD_WAITS = 24,
    MSHOT_RECORD_ROW = 0x80, /* a sample; the low bits are enum mshot_row_part */
};

/* First in every block. */
enum mshot_run_field {
    MSHOT_RUN_NUMBER = 1,       /* counts firmware's resets, or a host's runs from 1 */
    MSHOT_RUN_ROUTE = 2,        /* enum mshot_route */
    MSHOT_RUN_CLOCK_HZ = 3,     /* the unit of every time; 0 if its length is unknown */
    MSHOT_RUN_MACHINE = 4,      /* ELF's e_machine */
    MSHOT_RUN_RESET_REASON = 5, /* text: what began this run */
    MSHOT_RUN_COMMAND = 6,
    MSHOT_RUN_HOST = 7,
    MSHOT_RUN_KERNEL = 8,
    MSHOT_RUN_START_UNIX_NS = 9, /* when the clock read 0 */
    MSHOT_RUN_WORD_BYTES = 10,   /* 4 where differences between frames wrap at 32 bits */
    MSHOT_RUN_FLAGS = 11,
    MSHOT_RUN_CALENDAR_SHIFT_NS = 12, /* zigzag: how far the calendar has left the run's clock */
    MSHOT_RUN_FIRMWARE_VERSION = 13,  /* this and the next are the firmware's own texts */
    MSHOT_RUN_DEVICE_ID = 14,
};

enum mshot_run_flag {
    MSHOT_RUN_ON_CALENDAR = 1,    /* the ring's runs share one timeline, by their starts */
    MSHOT_RUN_AFTER_UNCLOSED = 2, /* the recorder of the run before it did not close the ring */
};

enum mshot_route {
    MSHOT_ROUTE_PERF = 1,
    MSHOT_ROUTE_BPF = 2,
    MSHOT_ROUTE_SIGNAL = 3,
    MSHOT_ROUTE_FIRMWARE = 4,
    MSHOT_ROUTE_SIM = 5,
    MSHOT_ROUTE_PROC = 6, /* wall-clock with nothing that samples running threads */
    MSHOT_ROUTE_GDB = 7,  /* a host's recording of a board, whose stacks are final */
};

/* Second in every block, and again whenever a total grows. They run on, for one writer in one
 * run, and a reader keeps the greatest of each. */
enum mshot_totals_field {
    MSHOT_TOTALS_FIRST_SAMPLE = 1,       /* samples that this writer stored before this block */
    MSHOT_TOTALS_OVERWRITTEN_BLOCKS = 2, /* the ring header's count */
    MSHOT_TOTALS_LOST = 3,               /* samples due but never stored */
    MSHOT_TOTALS_THROTTLED = 4,          /* times that sampling was held back */
    MSHOT_TOTALS_LOST_RECORDS = 5,       /* lost reports of mappings, forks and names */
    MSHOT_TOTALS_UNSAMPLED_THREADS = 6,
    MSHOT_TOTALS_WALL_NS = 7,
    MSHOT_TOTALS_CPU_NS = 8,
    MSHOT_TOTALS_THROTTLED_NS = 9,
    MSHOT_TOTALS_BASE_TIME = 10,           /* no total: the time from which the first row counts */
    MSHOT_TOTALS_OVERWRITTEN_SAMPLES = 11, /* optional: tells them from damaged neighbours */
    MSHOT_TOTALS_UNKNOWN_ENDS = 12,        /* descendants that ended, and we could not learn how */
    MSHOT_TOTALS_END
};

/* Why no sample stands for some CPU time. */
enum mshot_unsampled_cause {
    MSHOT_UNSAMPLED_KERNEL = 0,        /* the event leaves the kernel out on purpose */
    MSHOT_UNSAMPLED_BRIEF_THREADS = 1, /* what threads did after their last period */
    MSHOT_UNSAMPLED_NO_LIBRARY = 2,    /* programs and threads that the library did not reach */
    MSHOT_UNSAMPLED_STARTUP = 3,       /* from an exec until the library ran */
    MSHOT_UNSAMPLED_SKIPPED = 4,       /* periods that were lost, throttled or skipped */
    MSHOT_UNSAMPLED_UNFOLLOWED = 5,    /* the kernel had taken the events off a process */
    MSHOT_UNSAMPLED_LATE = 6,          /* a service ran before the recorder had found it */
    MSHOT_UNSAMPLED_CAUSES
};

/* What the target used, and how much of that the samples stand for, from the start of the run. One
 * without a PID is of the whole run, and replaces those before it. */
enum mshot_balance_field {
    MSHOT_BALANCE_EVENT = 1, /* an index; all amounts are in this event's unit */
    MSHOT_BALANCE_USED = 2,
    MSHOT_BALANCE_SAMPLED = 3,
    MSHOT_BALANCE_PID = 4,
    MSHOT_BALANCE_PROCESS_NAME = 5,
    MSHOT_BALANCE_FIRST_CAUSE = 8, /* plus an enum mshot_unsampled_cause */
};

enum mshot_event_field {
    MSHOT_EVENT_INDEX = 1,
    MSHOT_EVENT_NAME = 2,
    MSHOT_EVENT_PERIOD = 3, /* the weight of a row that gives none */
    MSHOT_EVENT_FREQUENCY_HZ = 4,
    MSHOT_EVENT_FLAGS = 5,
    MSHOT_EVENT_PRECISION = 6, /* perf's precise_ip */
    MSHOT_EVENT_COUNT = 7,     /* this and the next two run on like totals */
    MSHOT_EVENT_ENABLED_NS = 8,
    MSHOT_EVENT_RUNNING_NS = 9,
    MSHOT_EVENT_MODEL = 10, /* text, only for a simulated event: the sizes of the caches */
};

enum mshot_event_flag {
    MSHOT_EVENT_NO_USER = 1,
    MSHOT_EVENT_NO_KERNEL = 2,
    MSHOT_EVENT_IS_TIME = 4,     /* it counts nanoseconds */
    MSHOT_EVENT_TIMER_PACED = 8, /* a timer took the samples, not the counter's overflow */
    MSHOT_EVENT_WALL_CLOCK = 16, /* a row stands for a sample in each period of its weight */
};

/* A frame F with base <= F < base + size is the address F - base + origin in the module. */
enum mshot_module_field {
    MSHOT_MODULE_BASE = 1,
    MSHOT_MODULE_SIZE = 2, /* 0: all that no other record claims, as for firmware */
    MSHOT_MODULE_ORIGIN = 3,
    MSHOT_MODULE_KIND = 4,
    MSHOT_MODULE_FLAGS = 5,
    MSHOT_MODULE_PATH = 6,
    MSHOT_MODULE_BUILD_ID = 7,
    MSHOT_MODULE_FILE_BYTES = 8, /* with the next, identifies a file that has no build ID */
    MSHOT_MODULE_FILE_MTIME_NS = 9,
    MSHOT_MODULE_NAMES_FROM = 10, /* text: where pack found the names */
    MSHOT_MODULE_PROCESS = 11,    /* text: whose generated code it is (formats/jit/process.h) */
};

enum mshot_module_kind {
    MSHOT_MODULE_PROGRAM = 0,
    MSHOT_MODULE_LIBRARY = 1,
    MSHOT_MODULE_VDSO = 2,
    MSHOT_MODULE_KERNEL = 3,
    MSHOT_MODULE_JIT = 4,
    MSHOT_MODULE_MEMORY = 5, /* [heap], [stack] or [anon], for data addresses */
};

enum mshot_module_flag {
    MSHOT_MODULE_FILE_OFFSETS = 1, /* its addresses are offsets in the file, not the ELF's own */
};

/* A name that no file will give later: a kernel's or a JIT's function. With a base, it claims
 * `size` frames like a module. Without, it names samples of any block that have no name. */
enum mshot_symbol_field {
    MSHOT_SYMBOL_BASE = 1,
    MSHOT_SYMBOL_SIZE = 2,
    MSHOT_SYMBOL_START = 3, /* a frame of its module */
    MSHOT_SYMBOL_NAME = 4,
    MSHOT_SYMBOL_FILE = 5, /* with the next, if it is only the part of a function for that line */
    MSHOT_SYMBOL_LINE = 6,
};

/* Holds for the rows after it; a rename defines the key again. */
enum mshot_thread_field {
    MSHOT_THREAD_KEY = 1,
    MSHOT_THREAD_PID = 2,
    MSHOT_THREAD_TID = 3,
    MSHOT_THREAD_NAME = 4,
    MSHOT_THREAD_PROCESS_NAME = 5, /* absent in firmware, where the task's name leads a stack */
    MSHOT_THREAD_COMMAND = 6,
    MSHOT_THREAD_CGROUP = 7,
    MSHOT_THREAD_LIKE = 8, /* 1 + the key of an earlier thread, whose last two fields it shares */
};

/* The fields of marks, crashes, tasks, exits and notes. */
enum mshot_moment_field {
    MSHOT_MOMENT_TIME = 1,
    MSHOT_MOMENT_THREAD = 2, /* a key */
    MSHOT_MOMENT_TEXT = 3,   /* a label, a cause or a note */
    MSHOT_MOMENT_SIGNAL = 4,
    MSHOT_MOMENT_CODE = 5,          /* si_code, an exit status, a mark's number or a task's state */
    MSHOT_MOMENT_FAULT_ADDRESS = 6, /* written even if 0, when there is one */
    MSHOT_MOMENT_PC = 7,
    MSHOT_MOMENT_REGISTERS = 8,      /* bytes: varint pairs, a DWARF number and a value */
    MSHOT_MOMENT_FRAMES = 9,         /* bytes: varint frames, innermost first */
    MSHOT_MOMENT_FLAGS = 10,         /* enum mshot_sample_flag */
    MSHOT_MOMENT_STACK_ADDRESS = 11, /* each STACK_BYTES lies at the address given last */
    MSHOT_MOMENT_STACK_BYTES = 12,   /* in the target's byte order; firmware only */
    MSHOT_MOMENT_FAULT_STATUS = 13,  /* bytes: varints, the architecture's fault registers */
    MSHOT_MOMENT_STACK_SIZE = 14,    /* of a firmware's task, in bytes, if the next is known */
    MSHOT_MOMENT_STACK_UNUSED = 15,  /* how much of it the task has never touched */
};

/* The code of an exit that has a signal. */
enum mshot_exit_cause {
    MSHOT_EXIT_CAUSE_UNKNOWN = 0, /* as 0.1.0 writes it */
    MSHOT_EXIT_BY_RECORDER = 1,   /* to end the recording: the recorder sent it, or got it too */
    MSHOT_EXIT_BY_OTHERS = 2,
};

/* How far the block's rows with MSHOT_SAMPLE_GOES_ON have gone. It has a time, or the other two. */
enum mshot_waits_field {
    MSHOT_WAITS_UNTIL = 1,   /* all that have not ended lasted until this time */
    MSHOT_WAITS_SAMPLE = 2,  /* this one, counting the block's samples from 0, has ended, */
    MSHOT_WAITS_PERIODS = 3, /* and was so long in all */
};

/* What pack knows of one address: FUNCTION opens a line, innermost first, and the fields after it
 * belong to that line. */
enum mshot_location_field {
    MSHOT_LOCATION_FRAME = 1,
    MSHOT_LOCATION_FUNCTION = 2,
    MSHOT_LOCATION_FULL_NAME = 3,
    MSHOT_LOCATION_FILE = 4,
    MSHOT_LOCATION_LINE = 5,
    MSHOT_LOCATION_UNNAMED = 6,
};

/* A piece of the firmware's ELF file, which pack stores so that stacks can be repaired anywhere.
 * The pieces come in order. */
enum mshot_image_field {
    MSHOT_IMAGE_FRAME = 1, /* any frame of its module */
    MSHOT_IMAGE_OFFSET = 2,
    MSHOT_IMAGE_BYTES = 3,
};

/* A row holds those of these parts that changed, in this order; then how many frames of the
 * previous stack to drop, how many to add, and those from the outermost in, each as a zigzag
 * difference from the frame outside it. */
enum mshot_row_part {
    MSHOT_ROW_TIME_STEP = 0x01, /* zigzag: the time since the previous row */
    MSHOT_ROW_THREAD = 0x02,
    MSHOT_ROW_EVENT = 0x04,
    MSHOT_ROW_WEIGHT = 0x08, /* 0: the event's period */
    MSHOT_ROW_FLAGS = 0x10,
    MSHOT_ROW_EXTRAS = 0x20,     /* a count, then pairs: enum mshot_extra and a value */
    MSHOT_ROW_SAME_STACK = 0x40, /* no frames follow */
};

enum mshot_sample_flag {
    MSHOT_SAMPLE_TRUNCATED = 1, /* the stack did not reach its root */
    MSHOT_SAMPLE_KERNEL_MODE = 2,
    MSHOT_SAMPLE_FRAME_POINTER = 4,    /* some step had no CFI and followed the frame pointer */
    MSHOT_SAMPLE_WALKED_IN_KERNEL = 8, /* by the BPF program */
    MSHOT_SAMPLE_NEEDS_REPAIR = 16,    /* the first step is to be checked against DWARF */
    MSHOT_SAMPLE_BY_INSTRUCTIONS = 32, /* some step had no CFI, and a rule from the instructions */
    MSHOT_SAMPLE_STATE = 0x300,        /* of a wall-clock sample: enum mshot_state */
    MSHOT_SAMPLE_GOES_ON = 0x400,      /* a wait that had not ended: see MSHOT_RECORD_WAITS */
    MSHOT_SAMPLE_CUT = 0xf000,         /* of a truncated one: an enum mshot_cut */
};

enum mshot_state {
    MSHOT_STATE_RUNNING = 0,
    MSHOT_STATE_RUNNABLE = 0x100, /* it wants a CPU, and has none */
    MSHOT_STATE_SLEEPING = 0x200,
    MSHOT_STATE_DISK = 0x300, /* a sleep that no signal ends */
};

#define MSHOT_SAMPLE_CUT_SHIFT 12

/* Why a stack did not reach its root. */
enum mshot_cut {
    MSHOT_CUT_UNKNOWN = 0,
    MSHOT_CUT_DEPTH = 1,
    MSHOT_CUT_COPY = 2,
    MSHOT_CUT_NO_RULE = 3,
    MSHOT_CUT_BAD_STEP = 4,
    MSHOT_CUT_REGISTER = 5,
    MSHOT_CUT_OTHER_STACK = 6,
    MSHOT_CUT_SWITCHING = 7,
    MSHOT_CUT_RED_ZONE = 8,
    MSHOT_CUT_UNREADABLE = 9,
    MSHOT_CUT_MAPPINGS = 10,
    MSHOT_CUT_REFUSED = 11,
    MSHOT_CUT_WOKE = 12,
    MSHOT_CUT_CAUSES
};

#define MSHOT_SAMPLE_CUT_BY(cause) (MSHOT_SAMPLE_TRUNCATED | (cause) << MSHOT_SAMPLE_CUT_SHIFT)

enum mshot_extra {
    MSHOT_EXTRA_CPU = 1,
    MSHOT_EXTRA_PRECISE_PC = 2,   /* a frame */
    MSHOT_EXTRA_DATA_ADDRESS = 3, /* a frame */
    MSHOT_EXTRA_LINK = 4,         /* the link register, as it was */
    MSHOT_EXTRA_ALLOCATION = 5,   /* a frame: the call that allocated the data */
    MSHOT_EXTRA_END
};

#endif
