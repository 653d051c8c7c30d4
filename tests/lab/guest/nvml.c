/* A stand-in for libnvidia-ml.so.1 that answers from /hw/nvml, which hardware.py renders. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { SUCCESS, INVALID_ARGUMENT = 2, NOT_SUPPORTED, DRIVER_NOT_LOADED = 9, GPU_IS_LOST = 15 };
enum { MAX_CARDS = 32, NVIDIA_MAJOR = 195, TABLE_SLOTS = 300, HANDLE_BY_INDEX_SLOT = 81 };

typedef struct {
    unsigned domain, bus, slot, minor, device, lost;
    char uuid[96], model[96];
} card_t;

typedef struct {
    char legacy_bus_id[16];
    unsigned domain, bus, slot, device_id, subsystem_id;
    char bus_id[32];
} pci_info_t;

static card_t cards[MAX_CARDS];
static unsigned count;
static char driver[32];

static int answer(char *out, unsigned size, const char *text) {
    snprintf(out, size, "%s", text);
    return SUCCESS;
}

static void make_device_file(unsigned minor) {
    char path[32];
    snprintf(path, sizeof path, "/dev/nvidia%u", minor);
    if (mknod(path, S_IFCHR, makedev(NVIDIA_MAJOR, minor)) == 0)
        chmod(path, 0666);
}

int nvmlInitWithFlags(unsigned flags) {
    unsigned hung;
    FILE *file = fopen("/hw/nvml", "r");
    if (!file || fscanf(file, "%31s %u", driver, &hung) != 2)
        return DRIVER_NOT_LOADED;
    while (hung)
        pause();
    for (count = 0; count < MAX_CARDS; count++) {
        card_t *c = &cards[count];
        if (fscanf(file, "%x:%x:%x.0 %u %x %u %95s %95[^\n]",
                   &c->domain, &c->bus, &c->slot, &c->minor, &c->device, &c->lost, c->uuid, c->model) != 8)
            break;
        make_device_file(c->minor);
    }
    fclose(file);
    return count ? SUCCESS : DRIVER_NOT_LOADED;
}

int nvmlInit_v2(void) { return nvmlInitWithFlags(0); }
int nvmlShutdown(void) { return SUCCESS; }
int nvmlEventSetCreate(void **set) { *set = cards; return SUCCESS; }
int nvmlEventSetFree(void *set) { return SUCCESS; }
int nvmlSystemGetDriverVersion(char *out, unsigned size) { return answer(out, size, driver); }
int nvmlDeviceGetCount_v2(unsigned *out) { *out = count; return SUCCESS; }
int nvmlDeviceGetName(card_t *c, char *out, unsigned size) { return answer(out, size, c->model); }
int nvmlDeviceGetUUID(card_t *c, char *out, unsigned size) { return answer(out, size, c->uuid); }
int nvmlDeviceGetMinorNumber(card_t *c, unsigned *out) { *out = c->minor; return SUCCESS; }
int nvmlDeviceGetIndex(card_t *c, unsigned *out) { *out = c - cards; return SUCCESS; }

const char *nvmlErrorString(int code) { return code == GPU_IS_LOST ? "GPU is lost" : "Unknown Error"; }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, card_t **out) {
    if (index >= count)
        return INVALID_ARGUMENT;
    *out = &cards[index];
    return cards[index].lost ? GPU_IS_LOST : SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(card_t *c, pci_info_t *out) {
    *out = (pci_info_t){.domain = c->domain, .bus = c->bus, .slot = c->slot, .device_id = c->device << 16 | 0x10de};
    snprintf(out->legacy_bus_id, sizeof out->legacy_bus_id, "%04X:%02X:%02X.0", c->domain, c->bus, c->slot);
    snprintf(out->bus_id, sizeof out->bus_id, "%08X:%02X:%02X.0", c->domain, c->bus, c->slot);
    return SUCCESS;
}

static int not_supported(void) { return NOT_SUPPORTED; }

/* nvidia-smi will not start without this private table: its size in bytes, then function pointers. */
int nvmlInternalGetExportTable(void ***out, const void *id) {
    static void *table[TABLE_SLOTS];
    for (int slot = 1; slot < TABLE_SLOTS; slot++)
        table[slot] = not_supported;
    table[0] = (void *)(uintptr_t)sizeof table;
    table[HANDLE_BY_INDEX_SLOT] = nvmlDeviceGetHandleByIndex_v2;
    *out = table;
    return SUCCESS;
}
