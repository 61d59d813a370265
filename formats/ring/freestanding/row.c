/* Puts a sample in a lane as a row. */
#include "formats/ring/freestanding/row.h"

static uintptr_t zigzag(uintptr_t difference)
{
    return difference << 1 ^ (uintptr_t)((intptr_t)difference >> (sizeof difference * 8 - 1));
}

void mshot_row_state_reset(struct mshot_row_state *state, uintptr_t base_time)
{
    state->time = base_time;
    state->time_step = state->thread = state->event = state->weight = state->flags = 0;
    state->depth = 0;
}

static void put_frames(struct mshot_lane *lane, struct mshot_row_state *state,
                       const struct mshot_row *row, size_t shared)
{
    mshot_lane_put_varint(lane, state->depth - shared);
    mshot_lane_put_varint(lane, row->depth - shared);
    uintptr_t outer = shared ? state->frames[shared - 1] : 0;
    for (size_t level = shared; level < row->depth; level++) {
        uintptr_t frame = row->frames[row->depth - 1 - level];
        mshot_lane_put_varint(lane, zigzag(frame - outer));
        state->frames[level] = outer = frame;
    }
    state->depth = row->depth;
}

void mshot_row_put(struct mshot_lane *lane, struct mshot_row_state *state,
                   const struct mshot_row *row)
{
    size_t shared = 0, most = row->depth < state->depth ? row->depth : state->depth;
    while (shared < most && state->frames[shared] == row->frames[row->depth - 1 - shared])
        shared++;

    uintptr_t time_step = row->time - state->time;
    state->time = row->time;
    unsigned parts = (time_step != state->time_step ? MSHOT_ROW_TIME_STEP : 0) |
                     (row->thread != state->thread ? MSHOT_ROW_THREAD : 0) |
                     (row->event != state->event ? MSHOT_ROW_EVENT : 0) |
                     (row->weight != state->weight ? MSHOT_ROW_WEIGHT : 0) |
                     (row->flags != state->flags ? MSHOT_ROW_FLAGS : 0) |
                     (row->extra_count ? MSHOT_ROW_EXTRAS : 0) |
                     (shared == row->depth && shared == state->depth ? MSHOT_ROW_SAME_STACK : 0);
    mshot_lane_put_byte(lane, (uint8_t)(MSHOT_RECORD_ROW | parts));

    if (parts & MSHOT_ROW_TIME_STEP)
        mshot_lane_put_varint(lane, zigzag(state->time_step = time_step));
    if (parts & MSHOT_ROW_THREAD)
        mshot_lane_put_varint(lane, state->thread = row->thread);
    if (parts & MSHOT_ROW_EVENT)
        mshot_lane_put_varint(lane, state->event = row->event);
    if (parts & MSHOT_ROW_WEIGHT)
        mshot_lane_put_varint(lane, state->weight = row->weight);
    if (parts & MSHOT_ROW_FLAGS)
        mshot_lane_put_varint(lane, state->flags = row->flags);
    if (parts & MSHOT_ROW_EXTRAS) {
        mshot_lane_put_varint(lane, row->extra_count);
        for (size_t i = 0; i < row->extra_count * 2; i++)
            mshot_lane_put_varint(lane, row->extras[i]);
    }
    if (!(parts & MSHOT_ROW_SAME_STACK))
        put_frames(lane, state, row, shared);
}
