/* Gets the recorder onto a CPU soon after it is woken, since a small buffer fills in milliseconds.
 */
#ifndef CLI_RECORD_PRIORITY_H
#define CLI_RECORD_PRIORITY_H

/* For the calling thread alone, and as far as is permitted. */
void priority_ask_for_prompt_wakeups(void);

/* Gives that thread its first priority again, which the next command will inherit. */
void priority_restore(void);

#endif
