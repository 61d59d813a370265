/* Adds up the samples that pprof cannot tell apart. */
#include "formats/export/pprof_samples.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/profile/intervals.h"
#include "formats/profile/wall_clock.h"

struct grouper {
    struct frame_walk walk;
    struct pprof_samples *samples;
    uint32_t *location_ids; /* by location; NULL if each is its own */
    struct intern_index path_index, sample_index;
};

/* For each location, the first that has the same lines. */
static uint32_t *find_like_locations(const struct profile *profile, const struct profile_view *view)
{
    struct step {
        const char *file;
        uint32_t before, module, function, line; /* the key ends here */
        uint32_t location;
    };
    AUTO_VEC VEC(struct step) steps = {0};
    CLEANUP(intern_index_deinit) struct intern_index index = {0};
    uint32_t *ids = alloc_zeroed(profile->locations.count, sizeof *ids);
    for (uint32_t i = 1; i < profile->locations.count; i++) {
        uint32_t count, number = UINT32_MAX;
        const struct profile_line *lines = frames_shown_lines(profile, view, i, &count);
        for (const struct profile_line *line = lines; line < lines + count; line++) {
            struct step step = {line->file,     number,     profile->locations.items[i].module,
                                line->function, line->line, 0};
            number = INTERN(&index, &steps, &step, offsetof(struct step, location));
        }
        if (count && !steps.items[number].location)
            steps.items[number].location = i;
        ids[i] = count ? steps.items[number].location : i;
    }
    return ids;
}

/* For each thread, the first that gets the same labels. */
static uint32_t *find_like_threads(const struct profile *profile,
                                   const struct pprof_options *options)
{
    struct labels {
        const char *process, *thread;
        uint32_t pid, tid; /* the key ends here */
        uint32_t first;
    };
    AUTO_VEC VEC(struct labels) seen = {0};
    CLEANUP(intern_index_deinit) struct intern_index index = {0};
    uint32_t *firsts = alloc_zeroed(profile->threads.count, sizeof *firsts);
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        struct labels labels = {thread->process_name, options->view.threads ? thread->name : NULL,
                                options->for_server ? 0 : thread->pid,
                                options->for_server ? 0 : thread->tid, i};
        uint32_t number = INTERN(&index, &seen, &labels, offsetof(struct labels, first));
        firsts[i] = seen.items[number].first;
    }
    return firsts;
}

/* In pprof, the process and the thread are labels, and inlined calls are lines of one location. */
static uint32_t extend_path(struct frame_walk *walk, uint32_t parent,
                            const struct shown_frame *frame)
{
    struct grouper *grouper = CONTAINER_OF(walk, struct grouper, walk);
    if (frame->kind == FRAME_PROCESS || frame->kind == FRAME_THREAD || frame->inline_depth)
        return parent;
    struct pprof_path path = {parent, frame->location};
    if (frame->kind != FRAME_CODE) {
        grouper->samples->marker_names[frame->kind] = frame->name;
        path.location = (uint32_t)walk->profile->locations.count + frame->kind;
    } else if (grouper->location_ids) {
        path.location = grouper->location_ids[frame->location];
    }
    return INTERN(&grouper->path_index, &grouper->samples->paths, &path, sizeof path);
}

void pprof_samples_init(struct pprof_samples *samples, const struct profile *profile,
                        const struct pprof_options *options)
{
    *samples = (struct pprof_samples){.first_ns = UINT64_MAX};
    VEC_PUSH(&samples->paths, (struct pprof_path){0});
    AUTO_FREE uint32_t *threads = find_like_threads(profile, options);
    AUTO_FREE uint32_t *locations =
        options->for_server ? find_like_locations(profile, &options->view) : NULL;
    struct grouper grouper = {.samples = samples, .location_ids = locations};
    frame_walk_init(&grouper.walk, profile, &options->view, extend_path);
    VEC_FOREACH(sample, &profile->samples) {
        if (sample->event != options->view.event)
            continue;
        struct tally tally = tally_of_span(profile, sample, options->span);
        if (!tally.samples)
            continue;
        struct pprof_sample key = {
            frame_walk_sample(&grouper.walk, 0, sample), threads[sample->thread], {0}};
        uint32_t number = INTERN(&grouper.sample_index, &samples->list, &key,
                                 offsetof(struct pprof_sample, tally));
        tally_add(&samples->list.items[number].tally, &tally);
        samples->first_ns = MIN_OF(samples->first_ns, sample->time_ns);
        samples->last_ns = MAX_OF(samples->last_ns, wall_clock_last_time(profile, sample));
    }
    samples->first_ns = MIN_OF(samples->first_ns, samples->last_ns);
    frame_walk_deinit(&grouper.walk);
    intern_index_deinit(&grouper.path_index);
    intern_index_deinit(&grouper.sample_index);
}

void pprof_samples_deinit(struct pprof_samples *samples)
{
    VEC_FREE(&samples->paths);
    VEC_FREE(&samples->list);
}
