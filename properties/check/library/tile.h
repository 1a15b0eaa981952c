// Stands for a header library.
#pragma once

__attribute__((device)) inline int& element(int* of, int at) { return of[at]; }
__attribute__((device)) inline int get(int* from, int at) { return element(from, at); }
__attribute__((device)) inline void put(int* to, int at, int value) { element(to, at) = value; }
