/* One recording of a board, through a gdb server. */
#ifndef CLI_RECORD_BOARD_H
#define CLI_RECORD_BOARD_H

#include <stdatomic.h>

#include "cli/record/session.h"

/* As record_session_run(), for a job with --gdb. It also ends once `stop` is set. */
struct error *record_board(const struct record_job *job, struct record_result *result,
                           const atomic_bool *stop) MUST_USE;

#endif
