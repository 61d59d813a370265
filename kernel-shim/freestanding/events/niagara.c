/* The events of the units around the cores of the UltraSPARC T1 to T3. */
#include "kernel-shim/freestanding/drivers/niagara.h"
#include "kernel-shim/freestanding/events/names.h"

static const struct mshot_pmu_named_event niagara_events[] = {
    {"dram/mem_reads", 0x00, NIAGARA_DRAM, "reads"},
    {"dram/mem_writes", 0x01, NIAGARA_DRAM, "writes"},
    {"dram/mem_read_write", 0x02, NIAGARA_DRAM, "reads and writes"},
    {"dram/bank_busy_stalls", 0x03, NIAGARA_DRAM, "cycles stalled on a busy bank"},
    {"dram/rd_queue_latency", 0x04, NIAGARA_DRAM, "queued reads, summed over cycles"},
    {"dram/wr_queue_latency", 0x05, NIAGARA_DRAM, "queued writes, summed over cycles"},
    {"dram/rw_queue_latency", 0x06, NIAGARA_DRAM, "queued requests, summed over cycles"},
    {"dram/wb_buf_hits", 0x07, NIAGARA_DRAM, "hits in the write-back buffer"},
    {"jbus/jbus_cycles", 0x01, NIAGARA_JBUS, "JBUS cycles"},
    {"jbus/dma_reads", 0x02, NIAGARA_JBUS, "DMA reads"},
    {"jbus/dma_read_latency", 0x03, NIAGARA_JBUS, "cycles that DMA reads took"},
    {"jbus/dma_writes", 0x04, NIAGARA_JBUS, "DMA writes"},
    {"jbus/dma_write8", 0x05, NIAGARA_JBUS, "partial DMA writes"},
    {"jbus/ordering_waits", 0x06, NIAGARA_JBUS, "waits to keep the order"},
    {"jbus/pio_reads", 0x08, NIAGARA_JBUS, "programmed reads"},
    {"jbus/pio_read_latency", 0x09, NIAGARA_JBUS, "cycles that programmed reads took"},
    {"jbus/aok_dok_off_cycles", 0x0c, NIAGARA_JBUS, "cycles with AOK or DOK off"},
    {"jbus/aok_off_cycles", 0x0d, NIAGARA_JBUS, "cycles with AOK off"},
    {"jbus/dok_off_cycles", 0x0e, NIAGARA_JBUS, "cycles with DOK off"},
};

const struct mshot_pmu_names mshot_niagara_names = {
    .driver = "niagara",
    .description = "UltraSPARC T1 memory and JBUS counters",
    MSHOT_PMU_TABLE(niagara_events),
};

static const struct mshot_pmu_named_event niagara2_events[] = {
    {"dram/mem_reads", 0x00, NIAGARA_DRAM, "reads"},
    {"dram/mem_writes", 0x01, NIAGARA_DRAM, "writes"},
    {"dram/mem_read_write", 0x02, NIAGARA_DRAM, "reads and writes"},
    {"dram/rd_queue_latency", 0x04, NIAGARA_DRAM, "queued reads, summed over cycles"},
    {"dram/wr_queue_latency", 0x05, NIAGARA_DRAM, "queued writes, summed over cycles"},
    {"dram/rw_queue_latency", 0x06, NIAGARA_DRAM, "queued requests, summed over cycles"},
    {"dram/wb_buf_hits", 0x07, NIAGARA_DRAM, "hits in the write-back buffer"},
};

const struct mshot_pmu_names mshot_niagara2_names = {
    .driver = "niagara2",
    .description = "UltraSPARC T2 memory counters",
    MSHOT_PMU_TABLE(niagara2_events),
};

static const struct mshot_pmu_named_event vfalls_events[] = {
    {"lpu/clock_cycles", 0x01, NIAGARA_LPU, "clock cycles"},
    {"lpu/cycles_c2c_portX", 0x02, NIAGARA_LPU, "cache-to-cache data from port X"},
    {"lpu/cycles_mem_portX", 0x03, NIAGARA_LPU, "memory data from port X"},
    {"lpu/cycles_WB_portX", 0x04, NIAGARA_LPU, "write-back data from port X"},
    {"lpu/cycles_NC_portX", 0x05, NIAGARA_LPU, "uncached data from port X"},
    {"lpu/cycles_c2c_portY", 0x06, NIAGARA_LPU, "cache-to-cache data from port Y"},
    {"lpu/cycles_mem_portY", 0x07, NIAGARA_LPU, "memory data from port Y"},
    {"lpu/cycles_WB_portY", 0x08, NIAGARA_LPU, "write-back data from port Y"},
    {"lpu/cycles_NC_portY", 0x09, NIAGARA_LPU, "uncached data from port Y"},
    {"lpu/cycles_c2c_portZ", 0x0a, NIAGARA_LPU, "cache-to-cache data from port Z"},
    {"lpu/cycles_mem_portZ", 0x0b, NIAGARA_LPU, "memory data from port Z"},
    {"lpu/cycles_WB_portZ", 0x0c, NIAGARA_LPU, "write-back data from port Z"},
    {"lpu/cycles_NC_portZ", 0x0d, NIAGARA_LPU, "uncached data from port Z"},
    {"lpu/cycles_TID_WB", 0x0e, NIAGARA_LPU, "transaction IDs held by WB requests"},
    {"lpu/cycles_TID_INV", 0x0f, NIAGARA_LPU, "transaction IDs held by INV requests"},
    {"lpu/cycles_TID_RTD", 0x10, NIAGARA_LPU, "transaction IDs held by RTD requests"},
    {"lpu/cycles_TID_RTO", 0x11, NIAGARA_LPU, "transaction IDs held by RTO requests"},
    {"lpu/cycles_TID_RTS", 0x12, NIAGARA_LPU, "transaction IDs held by RTS requests"},
    {"lpu/cycles_IO_WRM", 0x13, NIAGARA_LPU, "I/O writes"},
    {"lpu/cycles_IO_RD", 0x14, NIAGARA_LPU, "I/O reads"},
    {"lpu/cycles_WB_egress", 0x15, NIAGARA_LPU, "WB requests on the way out"},
    {"lpu/cycles_INV_egress", 0x16, NIAGARA_LPU, "INV requests on the way out"},
    {"lpu/cycles_RTO_egress", 0x17, NIAGARA_LPU, "RTO requests on the way out"},
    {"lpu/cycles_RTD_egress", 0x18, NIAGARA_LPU, "RTD requests on the way out"},
    {"lpu/cycles_RTS_egress", 0x19, NIAGARA_LPU, "RTS requests on the way out"},
    {"lpu/cycles_no_WB", 0x1a, NIAGARA_LPU, "cycles without write-back credit"},
    {"lpu/cycles_no_read/inv", 0x1b, NIAGARA_LPU, "cycles without read credit"},
    {"lpu/cycles_HIT_M", 0x1c, NIAGARA_LPU, "snoops that hit a modified line"},
    {"lpu/cycles_HIT_O", 0x1d, NIAGARA_LPU, "snoops that hit an owned line"},
    {"lpu/cycles_HIT_S", 0x1e, NIAGARA_LPU, "snoops that hit a shared line"},
    {"lpu/cycles_WB_HIT", 0x1f, NIAGARA_LPU, "snoops that hit a write-back"},
    {"lpu/cycles_MISS", 0x20, NIAGARA_LPU, "snoops that missed"},
    {"lpu/cycles_READ_or_INV", 0x21, NIAGARA_LPU, "reads and invalidations"},
    {"lpu/cycles_WB", 0x22, NIAGARA_LPU, "write-backs"},
    {"lpu/cycles_NDR", 0x23, NIAGARA_LPU, "responses without data"},
    {"lpu/cycles_cache_miss", 0x24, NIAGARA_LPU, "cache misses"},
    {"lpu/cycles_cache_hit", 0x25, NIAGARA_LPU, "cache hits"},
    {"lpu/cycles_CRC_errors", 0x26, NIAGARA_LPU, "CRC errors on the link"},
    {"lpu/cycles_replys_sent", 0x27, NIAGARA_LPU, "replays sent"},
    {"lpu/cycles_replys_recev", 0x28, NIAGARA_LPU, "replays received"},
    {"lpu/cycles_link_retrain", 0x29, NIAGARA_LPU, "retrainings of the link"},
    {"gpd/clock_cycles", 0x01, NIAGARA_GPD, "clock cycles"},
    {"asu/clock_cycles", 0x01, NIAGARA_ASU, "clock cycles"},
    {"asu/asu_in_pck", 0x02, NIAGARA_ASU, "packets received"},
    {"asu/asu_out_pck", 0x03, NIAGARA_ASU, "packets sent"},
    {"asu/asu_CAM_hit", 0x04, NIAGARA_ASU, "hits in the address CAM"},
    {"asu/asu_wakeup", 0x05, NIAGARA_ASU, "wake-ups"},
};

const struct mshot_pmu_names mshot_vfalls_names = {
    .driver = "vfalls",
    .description = "UltraSPARC T2+ memory and Zambezi counters",
    MSHOT_PMU_TABLE(vfalls_events),
    .base = &mshot_niagara2_names,
};

static const struct mshot_pmu_named_event kt_events[] = {
    {"dram/remote_reads", 0x00, NIAGARA_DRAM, "reads for other chips"},
    {"dram/remote_writes", 0x01, NIAGARA_DRAM, "writes for other chips"},
    {"dram/remote_read_write", 0x02, NIAGARA_DRAM, "both, for other chips"},
    {"dram/bank_busy_stalls", 0x03, NIAGARA_DRAM, "cycles stalled on a busy bank"},
    {"dram/rd_queue_latency", 0x04, NIAGARA_DRAM, "queued reads, summed over cycles"},
    {"dram/wr_queue_latency", 0x05, NIAGARA_DRAM, "queued writes, summed over cycles"},
    {"dram/rw_queue_latency", 0x06, NIAGARA_DRAM, "queued requests, summed over cycles"},
    {"dram/write_queue_drain", 0x07, NIAGARA_DRAM, "drains of the write queue"},
    {"dram/read_all_channels", 0x08, NIAGARA_DRAM, "reads on all channels"},
    {"dram/write_starved", 0x09, NIAGARA_DRAM, "starved writes"},
    {"dram/write_all_channels", 0x0a, NIAGARA_DRAM, "writes on all channels"},
    {"dram/read_write_channel0", 0x0b, NIAGARA_DRAM, "requests on channel 0"},
    {"dram/read_write_channel1", 0x0c, NIAGARA_DRAM, "requests on channel 1"},
};

const struct mshot_pmu_names mshot_kt_names = {
    .driver = "kt",
    .description = "SPARC T3 memory counters",
    MSHOT_PMU_TABLE(kt_events),
};
