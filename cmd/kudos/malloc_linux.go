package main

// Where there is cgo, Pebble takes its cache from malloc. glibc would give each thread an arena that
// keeps what was freed into it, which in time doubles the cache's memory.

/*
#include <malloc.h>

#ifdef __GLIBC__
__attribute__((constructor)) static void share_one_arena(void) { mallopt(M_ARENA_MAX, 1); }
#endif
*/
import "C"
