all: engine libgame.so

engine: engine.c
	$(CC) -g engine.c -o $@

libgame.so: game.c
	$(CC) -g -shared -fPIC game.c -o $@
