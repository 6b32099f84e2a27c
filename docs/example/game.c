/* The game of engine.c. The engine keeps the score, but the streak is a static, which each reload resets. */
static long streak;

long game_frame(long score) {
  ++streak;
  return score + streak;
}
