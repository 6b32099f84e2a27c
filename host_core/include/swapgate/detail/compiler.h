/* All that the public headers must spell differently for each compiler and system. */
#ifndef SWAPGATE_DETAIL_COMPILER_H
#define SWAPGATE_DETAIL_COMPILER_H

#ifdef _WIN32
#define SWG_EXPORT __declspec(dllexport)
#else
#define SWG_EXPORT __attribute__((visibility("default")))
#endif

/* Clang's AddressSanitizer would pad a note with a red zone. */
#ifdef __clang__
#define SWG_UNPADDED __attribute__((no_sanitize("address")))
#else
#define SWG_UNPADDED
#endif

/* Puts a constant where a host finds it in the file. In a PE file a name has up to eight letters, and LLD ends it at
 * a second dot. */
#if defined _MSC_VER && !defined __clang__
#pragma section(".swgnote", read)
#define SWG_IN_NOTE_SECTION __declspec(allocate(".swgnote"))
#elif defined _WIN32
#define SWG_IN_NOTE_SECTION SWG_UNPADDED __attribute__((section(".swgnote"), used, aligned(4)))
#else
#define SWG_IN_NOTE_SECTION SWG_UNPADDED __attribute__((section(".note.swapgate"), used, aligned(4)))
#endif

#endif
