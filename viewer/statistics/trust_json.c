/* What has no sample, as JSON. */
#include "viewer/statistics/trust_json.h"

#include "formats/export/json.h"

static json_t *amount_json(const struct unsampled *unsampled, uint64_t amount)
{
    return unsampled->is_time ? json_real((double)amount / (double)NS_PER_SECOND)
                              : json_integer((json_int_t)MIN_OF(amount, INT64_MAX));
}

void trust_json_put_unsampled(json_t *object, const struct trust *trust)
{
    const struct unsampled *unsampled = &trust->unsampled;
    json_object_set_new(object, "unsampled_seconds", json_null());
    json_object_set_new(object, "unsampled_events", json_null());
    json_object_set_new(object, "unsampled_by", json_null());
    if (!unsampled->balance.used)
        return;
    json_object_set_new(object, unsampled->is_time ? "unsampled_seconds" : "unsampled_events",
                        amount_json(unsampled, balance_unsampled(&unsampled->balance)));
    json_t *causes = json_object();
    for (size_t i = 0; i < UNSAMPLED_PARTS; i++) {
        struct unsampled_part part = unsampled_part(unsampled, i);
        json_object_set_new(causes, part.key, amount_json(unsampled, part.amount));
    }
    json_object_set_new(object, "unsampled_by", causes);
}

void trust_json_put_losses(json_t *object, const struct trust *trust)
{
    json_put(object, "lost", json_count(trust->lost));
    json_put(object, "truncated", json_count(trust->truncated));
    json_put(object, "unnamed", json_count(trust->unnamed));
    json_put(object, "overwritten", json_count(trust->overwritten));
    json_put(object, "damaged_blocks", json_count(trust->damaged_blocks));
    trust_json_put_unsampled(object, trust);
}
