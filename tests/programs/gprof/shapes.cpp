// Templates, constructors, inlining, and the clones that an optimiser makes.
#include <algorithm>
#include <map>
#include <vector>

struct Shape {
    explicit Shape(int size) : size(size) {}
    virtual ~Shape() = default;
    virtual int area() const {
        return size * size;
    }
    int size;
};

template <class T> __attribute__((noinline)) T twice(T value) {
    return value * 2;
}

int main() {
    std::vector<int> values;
    std::map<int, int> seen;
    for (int i = 0; i < 20000; i++)
        // NOLINTNEXTLINE(performance-inefficient-vector-operation): its growth is what is profiled
        values.push_back(twice(Shape(i * 79 % 1009).area()));
    std::sort(values.begin(), values.end());
    for (int value : values)
        seen[value]++;
    return seen.empty();
}
