// Something for a C++ compiler to chew on: the standard library's heavier templates.
#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <vector>

std::vector<std::string> frequent_words(const std::string &text)
{
    std::map<std::string, int> counts;
    std::regex word("[a-z]+");
    for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at)
        counts[at->str()]++;
    std::vector<std::string> words;
    for (const auto &entry : counts)
        words.push_back(entry.first);
    std::stable_sort(words.begin(), words.end(),
                     [&](const auto &a, const auto &b) { return counts[a] > counts[b]; });
    return words;
}
