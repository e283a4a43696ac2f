/* Running a request's work on every frame that it asks for: one, unless it says frames=all. Frames of one
 * shape share a program, and the work's frame writer lasts from one to the next. */
#ifndef API_FRAMES_H
#define API_FRAMES_H

#include "api/work.h"

/* Plans every frame from the headers first, so that the limits refuse before anything is decoded and the job
 * is admitted once. task_unplan() must follow, after a failure too. */
Status frames_run(Work *work, Lender *lender, Error *err);

#endif
