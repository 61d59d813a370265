// C++ with long names, instantiations that share a short name, recursion and two threads.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <pthread.h>
#include <vector>

namespace geometry
{
template <class Number> __attribute__((noinline)) long median(int count)
{
    std::vector<Number> values;
    for (int i = 0; i < count; i++)
        values.push_back(Number(rand())); // fills <b>the</b> vector </script>
    std::sort(values.begin(), values.end());
    return long(values[count / 2]);
}
} // namespace geometry

static void *tally(void *)
{
    pthread_setname_np(pthread_self(), "tally");
    std::map<long, std::vector<int>> lists;
    for (int i = 0; i < 200000; i++)
        lists[random() % 30000].push_back(i);
    return nullptr;
}

int main()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, tally, nullptr);
    long sum = geometry::median<int>(700000) + geometry::median<double>(700000);
    return pthread_join(thread, nullptr) + (sum == 0);
}
