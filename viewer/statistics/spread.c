/* How much of a difference between two sets of runs may be chance. */
#include "viewer/statistics/spread.h"

#include <math.h>

void spread_add(struct spread *spread, double value)
{
    double deviation = value - spread->mean;
    spread->mean += deviation / (double)++spread->count;
    spread->squared_deviations += deviation * (value - spread->mean);
}

/* The upper tail of Student's distribution, by the finite series that a whole number of degrees of
 * freedom has (Abramowitz and Stegun, 26.7.3 and 26.7.4). */
static double student_tail(double score, size_t freedom)
{
    double angle = atan(score / sqrt((double)freedom)), cosine = cos(angle);
    double sum = 0, term = freedom % 2 ? cosine : 1;
    for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    double within = freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return fmax(1 - within, 0) / 2;
}

double spread_chance(const struct spread *before, const struct spread *after)
{
    if (!before->count || !after->count || before->count + after->count == 2)
        return 0;
    size_t freedom = before->count + after->count - 2;
    double variance = (before->squared_deviations + after->squared_deviations) / (double)freedom *
                      (1 / (double)before->count + 1 / (double)after->count);
    double difference = fabs(after->mean - before->mean);
    return student_tail(difference > 0 ? difference / sqrt(variance) : 0, freedom);
}
