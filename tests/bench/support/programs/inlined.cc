// Half a second of work in inlined templates, with page faults.
#include <algorithm>
#include <map>
#include <random>
#include <vector>

int main()
{
    std::mt19937 random;
    std::vector<unsigned> numbers(3000000);
    std::generate(numbers.begin(), numbers.end(), random);
    std::map<unsigned, unsigned> counts;
    for (unsigned number : numbers)
        counts[number % 5000]++;
    std::sort(numbers.begin(), numbers.end());
    return counts.empty() || numbers.front() > numbers.back();
}
