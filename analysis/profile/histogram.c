#include "analysis/profile/histogram.h"

#include <glib.h>
#include <string.h>

static void widen(struct histogram *histogram, unsigned bucket)
{
    if (histogram->length == 0)
        histogram->first = bucket;
    unsigned first = MIN(histogram->first, bucket);
    unsigned length = MAX(histogram->first + histogram->length, bucket + 1) - first;
    uint64_t *counts = g_new0(uint64_t, length);
    if (histogram->length)
        memcpy(counts + (histogram->first - first), histogram->counts,
               histogram->length * sizeof *counts);
    g_free(histogram->counts);
    histogram->first = first;
    histogram->length = length;
    histogram->counts = counts;
}

void histogram_add(struct histogram *histogram, unsigned bucket, uint64_t count)
{
    if (count == 0)
        return;
    if (bucket - histogram->first >= histogram->length)
        widen(histogram, bucket);
    histogram->counts[bucket - histogram->first] += count;
}

void histogram_clear(struct histogram *histogram)
{
    g_free(histogram->counts);
    *histogram = (struct histogram){0};
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    if (from->length == 0)
        return;
    /* The last bucket goes first, so that `into` is widened at most twice. */
    unsigned last = from->length - 1;
    histogram_add(into, from->first + last, from->counts[last]);
    for (unsigned i = 0; i < last; i++)
        histogram_add(into, from->first + i, from->counts[i]);
}

static uint64_t bucket_middle(unsigned bucket)
{
    uint64_t floor = log_bucket_floor(bucket, HISTOGRAM_PRECISION_BITS);
    /* Past the last bucket the floor wraps to zero, which still gives the right width. */
    uint64_t width = log_bucket_floor(bucket + 1, HISTOGRAM_PRECISION_BITS) - floor;
    return floor + width / 2;
}

static uint64_t rank_of(const struct histogram *histogram, unsigned percent)
{
    uint64_t total = 0;
    for (unsigned i = 0; i < histogram->length; i++)
        total += histogram->counts[i];
    return total / 100 * percent + (total % 100 * percent + 99) / 100;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
    uint64_t rank = rank_of(histogram, percent);
    uint64_t seen = 0;
    for (unsigned i = 0; i < histogram->length; i++) {
        seen += histogram->counts[i];
        if (seen > 0 && seen >= rank)
            return bucket_middle(histogram->first + i);
    }
    return 0;
}

double histogram_mean_of_fastest(const struct histogram *histogram, unsigned percent)
{
    uint64_t rank = rank_of(histogram, percent), seen = 0;
    double sum = 0;
    for (unsigned i = 0; i < histogram->length && seen < rank; i++) {
        uint64_t count = MIN(histogram->counts[i], rank - seen);
        uint64_t most = log_bucket_floor(histogram->first + i + 1, HISTOGRAM_PRECISION_BITS) - 1;
        sum += (double)count * (double)most;
        seen += count;
    }
    return seen > 0 ? sum / (double)seen : 0;
}
