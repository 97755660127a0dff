/* Which SDK release a program is built for: SOFTDPU_API is 209, 300, 301, 302 or 303. */
#ifndef SOFTDPU_RELEASE_H
#define SOFTDPU_RELEASE_H

/* `softdpu run --api X.Y` puts a directory with one of these markers on CPATH. SoftDPU's own
 * libraries serve every release at once, and are written against the default. */
#ifndef SOFTDPU_API
#if defined(SOFTDPU_EITHER_SIDE)
#define SOFTDPU_API 300
#elif __has_include(<softdpu_api_2_9.h>)
#define SOFTDPU_API 209
#elif __has_include(<softdpu_api_3_1.h>)
#define SOFTDPU_API 301
#elif __has_include(<softdpu_api_3_2.h>)
#define SOFTDPU_API 302
#elif __has_include(<softdpu_api_3_3.h>)
#define SOFTDPU_API 303
#else
#define SOFTDPU_API 300
#endif
#endif

/* For calls that later releases add. The libraries define them all. */
#ifdef SOFTDPU_EITHER_SIDE
#define SOFTDPU_DECLARE_SINCE(release) 1
#else
#define SOFTDPU_DECLARE_SINCE(release) (SOFTDPU_API >= (release))
#endif

#endif
