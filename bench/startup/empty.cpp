// An empty C++ program, with the libraries that the compiler links it to.
int main() {}
