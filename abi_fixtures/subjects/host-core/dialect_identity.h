/* The identity that the specimen shows the host core, true or false. */
#ifndef DIALECT_IDENTITY_H
#define DIALECT_IDENTITY_H

#include "swapgate/module.h"

#if defined SPECIMEN_TRAIT_WRONG_MAJOR
#define MAJOR (SWG_ABI_MAJOR + 1)
#else
#define MAJOR SWG_ABI_MAJOR
#endif

#if defined SPECIMEN_TRAIT_OLDER_MINOR || defined SPECIMEN_TRAIT_SHORT_TABLE
#define MINOR (SWG_ABI_MINOR - 1)
#elif defined SPECIMEN_TRAIT_NEWER_MINOR || defined SPECIMEN_TRAIT_NEWER_SERVICES
#define MINOR (SWG_ABI_MINOR + 1)
#else
#define MINOR SWG_ABI_MINOR
#endif

#if defined SPECIMEN_TRAIT_OLDER_MINOR
#define TABLE_SIZE SWG_MODULE_REQUIRED_SIZE
#elif defined SPECIMEN_TRAIT_SHORT_TABLE || defined SPECIMEN_TRAIT_SHORT_FILL
#define TABLE_SIZE offsetof(swg_module, save)
#elif defined SPECIMEN_TRAIT_NEWER_MINOR
#define TABLE_SIZE (sizeof(swg_module) + sizeof(void*))
#else
#define TABLE_SIZE sizeof(swg_module)
#endif

#ifdef SPECIMEN_TRAIT_SHORT_FILL
#define CLAIMED_TABLE_SIZE sizeof(swg_module)
#else
#define CLAIMED_TABLE_SIZE TABLE_SIZE
#endif

#ifdef SPECIMEN_TRAIT_NEWER_SERVICES
#define SERVICES_SIZE (sizeof(swg_services) + sizeof(void*))
#else
#define SERVICES_SIZE sizeof(swg_services)
#endif

#ifdef SPECIMEN_TRAIT_SHRUNK_STRUCT
#define FRAME_SIZE sizeof(uint64_t)
#else
#define FRAME_SIZE sizeof(swg_frame)
#endif

#ifdef SPECIMEN_TRAIT_GROWN_SDK_STRUCT
#define SDK_LAYOUT 16
#else
#define SDK_LAYOUT 8
#endif

#ifdef SPECIMEN_TRAIT_WRONG_SDK
#define SDK_ID "another-engine"
#else
#define SDK_ID "specimen"
#endif

#ifndef SPECIMEN_TRAIT_NO_IDENTITY
SWG_IDENTITY_OF(MAJOR, MINOR, CLAIMED_TABLE_SIZE, SERVICES_SIZE, FRAME_SIZE, SDK_LAYOUT, SDK_ID);
#endif

#ifdef SPECIMEN_TRAIT_ENGINE_STATE
SWG_ENGINE_STATE("the engine's entity table");
#endif

#ifdef SPECIMEN_TRAIT_NO_ENTRY
#define ENTRY misspelled_entry
#else
#define ENTRY swg_module_entry
#endif

#endif
