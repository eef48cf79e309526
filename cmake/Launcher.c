//===- Launcher.c - Starts a tool that lives in libTile.so ----------------===//

int TILE_MAIN(int argc, char **argv);

int main(int argc, char **argv) { return TILE_MAIN(argc, argv); }
