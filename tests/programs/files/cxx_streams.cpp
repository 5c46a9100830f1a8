// Writes 1,000 lines of 10 bytes to a file and to stdout, and reads the file back.
#include <fstream>
#include <iostream>
#include <string>

int main(int argc, char** /*argv*/) {
    std::ios::sync_with_stdio(argc == 1);
    std::ofstream out("lines");
    for (int line = 1000; line < 2000; ++line) {
        out << "line " << line << std::endl;
        std::cout << "line " << line << '\n';
    }
    std::ifstream in("lines");
    for (std::string line; std::getline(in, line);) continue;
}
