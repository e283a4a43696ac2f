/* frames=all: each frame has a program of its own, and the work's frame writer lasts from one to the next.
 * All of these do nothing for a single image. */
#ifndef API_FRAMES_H
#define API_FRAMES_H

#include "api/work.h"

/* Before work_plan(). The first call plans every frame from the headers, so that the limits on frames, pixels
 * and work refuse before anything is decoded. */
Status frames_tally(Work *work, bool has_device, const DecodeOptions *limits, Error *err);

/* After program_lay_out(): makes the program ask for what all frames need, so that the job is admitted once.
 */
void frames_widen_need(Work *work);

/* After a program has run. True if there is another frame, for which the request must be planned again. */
bool frames_advance(Work *work);

/* Frees the canvas and the file so far, and goes back to the first frame. True if the program is then out of
 * date.
 */
bool frames_rewind(Work *work);

#endif
