#ifndef API_VERSION_H
#define API_VERSION_H

#define FILTERD_VERSION "1.3.0"

#endif
