int hunter_damage() { return DAMAGE; }
