// Overflows once, in code from a system header.
#include <numeric>
#include <vector>

int main(int argc, char **) {
    std::vector<double> values(argc + 2, 1e308);
    return std::accumulate(values.begin(), values.end(), 0.0) < 0;
}
