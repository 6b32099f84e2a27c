CFLAGS = -std=gnu11 -Wall -Wextra

engine: engine.c sdk.h
	$(CC) $(CFLAGS) engine.c -o $@ $(shell pkg-config --cflags --libs swapgate-reloader)

game.so: game.c sdk.h
	$(CC) $(CFLAGS) game.c -o $@ $(shell pkg-config --cflags --libs swapgate-module)

# The same two files, with no loader and no helper.
shipped: engine.c game.c sdk.h
	$(CC) $(CFLAGS) -O2 engine.c game.c -o $@ $(shell pkg-config --cflags --libs swapgate-shipped)
