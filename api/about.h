/* What an answer says about itself: X-Image, the manifest of /v1/multi, and the body of /v1/info. */
#ifndef API_ABOUT_H
#define API_ABOUT_H

#include "api/text.h"
#include "api/work.h"

/* Room for one result, whose steps may each have found four numbers, and for each of its parts, whose name's
 * bytes are six when escaped. */
enum {
    ABOUT_BYTES = 640 + 112 * PLAN_MAX_STEPS,
    ABOUT_PART_BYTES = 6 * VALUE_MAX_PART_NAME + TEXT_WARNINGS_BYTES
};

/* These two are for work whose program has run. A manifest takes such room for each result and one more. */
void about_header(const Work *work, Text *text);
void about_manifest(const Work *work, Text *text);

/* Reads only the file's headers. `header` receives X-Image, and `body` needs ABOUT_BYTES too. */
Status about_file(Bytes file, Cancel cancel, Text *header, Text *body, Error *err);

#endif
