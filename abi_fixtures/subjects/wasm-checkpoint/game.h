/* What reloader.mjs expects of a game. A call that returns int fails with anything but 0. */
#ifndef GAME_H
#define GAME_H

#include <stddef.h>

/* Makes fresh state, in statics or on the heap. It may yet be thrown away, so it must not touch the page. */
__attribute__((export_name("game_create"))) int game_create(void);
/* Calls game_field for each value that is to cross a reload. Pointers cannot: set them in game_start. */
__attribute__((export_name("game_list_fields"))) int game_list_fields(void);
/* The last build's values have been copied in. The game may decline them. */
__attribute__((export_name("game_accept"))) int game_accept(void);
/* This build takes over. It does so once more, after its stop, if the next one fails in play. */
__attribute__((export_name("game_start"))) void game_start(void);
__attribute__((export_name("game_frame"))) int game_frame(void);
__attribute__((export_name("game_stop"))) void game_stop(void);

/* A value crosses only into a field with the same name, type and size. */
__attribute__((import_module("reloader"), import_name("field"))) void game_field(const char* name, const char* type,
                                                                                 void* address, size_t size);

/* The linker puts this section after the data, so a file that has it has not been cut short before that. */
#ifdef __wasm__
__asm__(".section .custom_section.game_abi_1,\"\",@\n.int8 1\n.text");
#endif

#endif
