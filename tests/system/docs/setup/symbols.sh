# shellcheck shell=bash
# shellcheck disable=SC2016 # for make
printf 'other: other.cpp\n\t$(CXX) $(CXXFLAGS) -o $@ $<\n' >Makefile
echo 'int main() {}' >other.cpp
cp "$PROGRAMS/symbols/coroutines.cpp" server.cpp
