/* `info` as text: why stacks were cut. */
#include "base/units.h"
#include "viewer/info/overview.h"
#include "viewer/info/text.h"

enum {
    LISTED_PLACES = 3
};

static void write_cause(const struct overview *overview, enum mshot_cut cause, FILE *out)
{
    const struct cut_words *words = cut_words(cause);
    size_t listed = 0;
    info_line(out, "  %-12s   %s: %s", "", units_count(overview->cuts.samples[cause]).text,
              words->label);
    VEC_FOREACH(place, &overview->cuts.places) {
        if (place->cause == cause && place->function != CUT_NO_FUNCTION && listed++ < LISTED_PLACES)
            info_line(out, "  %-12s     %s in %s", "", units_count(place->samples).text,
                      overview->profile->functions.items[place->function].name);
    }
    const char *advice = cut_advice(cause, overview->source->run.route);
    if (advice)
        info_line(out, "  %-12s     %s", "", advice);
}

void overview_write_cuts(const struct overview *overview, FILE *out)
{
    bool is_written[MSHOT_CUT_CAUSES] = {false};
    VEC_FOREACH(place, &overview->cuts.places) {
        if (!is_written[place->cause])
            write_cause(overview, place->cause, out);
        is_written[place->cause] = true;
    }
}
