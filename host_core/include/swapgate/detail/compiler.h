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

/* Puts a constant where a host finds it in the file. */
#if defined _MSC_VER && !defined __clang__
#pragma section(".note", read)
#define SWG_IN_NOTE_SECTION __declspec(allocate(".note"))
#else
#define SWG_IN_NOTE_SECTION SWG_UNPADDED __attribute__((section(".note.swapgate"), used, aligned(4)))
#endif

#endif
