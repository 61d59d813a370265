/* The formats that we know and do not read. */
#include "formats/import/other_formats.h"

#include <string.h>

#define SNIFFED_BYTES 4096

#define BEGINS(text)   text, sizeof(text) - 1, true
#define CONTAINS(text) text, sizeof(text) - 1, false

#define BY_PPROF      "convert it: go tool pprof -proto -output out.pb.gz PROGRAM FILE"
#define BY_SPEEDSCOPE "open it in speedscope"
#define BY_RECORDING  "give the recording or the perf.data that it was made from"

static const struct {
    const char *mark;
    size_t size;
    bool is_at_start;
    const char *what, *way_out;
} formats[] = {
    {BEGINS("\177ELF"), "an ELF file",
     "for a core file use microshot recover; to profile a program, put -- before it"},
    {BEGINS("PERFFILE"), "the file of a perf from before Linux 3.4",
     "turn it into text: perf script -i FILE | microshot flame -"},
    {BEGINS("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), "a CPU profile of gperftools",
     BY_PPROF},
    {BEGINS("\0\0\0\0\3\0\0\0\0\0\0\0"), "a CPU profile of gperftools", BY_PPROF},
    {BEGINS("heap profile:"), "a heap profile in pprof's old text form", BY_PPROF},
    {BEGINS("FLR\0"), "a Java Flight Recorder (JFR) file",
     "convert it with async-profiler's converter: jfrconv -o collapsed FILE out.folded"},
    {BEGINS("Nettrace"), "a .NET trace",
     "convert it: dotnet-trace convert --format speedscope FILE, and " BY_SPEEDSCOPE},
    {BEGINS("SIMPLEPERF"), "a report of Android's simpleperf",
     "convert its perf.data with simpleperf's stackcollapse.py"},
    {BEGINS("gmon\1"), "a profile of gprof", "it has no stacks: read it with gprof PROGRAM FILE"},
    {BEGINS("# callgrind format"), "a profile of Callgrind",
     "it has no stacks: read it with callgrind_annotate, or record with --via sim"},
    {BEGINS("desc: I1 cache:"), "a profile of Cachegrind",
     "it has no stacks: read it with cg_annotate, or record with --via sim"},
    {BEGINS("{\"nodes\":["), "a .cpuprofile of V8",
     BY_SPEEDSCOPE ", or record with: microshot record --runtimes -- node …"},
    {CONTAINS("www.speedscope.app/file-format-schema"), "a profile for speedscope",
     BY_SPEEDSCOPE ", or " BY_RECORDING},
    {BEGINS("{\"meta\":"), "a profile for the Firefox Profiler", "open it there, or " BY_RECORDING},
    {BEGINS("{\"traceEvents\":"), "a trace in Chrome's format",
     "open it in Perfetto or speedscope"},
    {CONTAINS("\n# Total Lost Samples: "), "the text of perf report",
     "give the perf.data itself, or the text of perf script"},
    {CONTAINS("\n. ... raw event: size "), "the dump of perf's -D",
     "give the perf.data itself, or the text of perf script without -D"},
    {BEGINS("\3757zXZ\0"), "compressed with xz", "unpack it: xzcat FILE | microshot flame -"},
    {BEGINS("BZh91AY&SY"), "compressed with bzip2",
     "unpack it: bzcat FILE | microshot flame -; what perf archive makes goes into ~/.debug"},
    {BEGINS("\4\"M\30"), "compressed with lz4", "unpack it: lz4cat FILE | microshot flame -"},
    {BEGINS("PK\3\4"), "a zip archive", "unpack it, and name the profile in it"},
    {CONTAINS("\0ustar"), "a tar archive", "unpack it, and name the profile in it"},
};

struct error *other_formats_refuse(const char *name, const struct buffer *start)
{
    for (size_t i = 0; i < COUNT_OF(formats) && start->size; i++) {
        size_t searched =
            MIN_OF(start->size, formats[i].is_at_start ? formats[i].size : SNIFFED_BYTES);
        if (memmem(start->data, searched, formats[i].mark, formats[i].size))
            return error_hint(error_new("%s is not a recording: it is %s", name, formats[i].what),
                              "%s", formats[i].way_out);
    }
    return NULL;
}
