/* A stand-in for libnvidia-ml.so.1. It answers from /hw/nvml, lines of "CARD KEY VALUE" that driver.py renders. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { SUCCESS, INVALID_ARGUMENT = 2, NOT_SUPPORTED, NOT_FOUND = 6, DRIVER_NOT_LOADED = 9, GPU_IS_LOST = 15, MISMATCH = 18 };
enum { SYSTEM = -1, MAX_CARDS = 32, MAX_INSTANCES = 7, MAX_ANSWERS = 8192, NVIDIA_MAJOR = 195, AMPERE = 7 };
enum { TABLE_SLOTS = 300, HANDLE_BY_INDEX_SLOT = 81 };
enum { FIELD_LINK_COUNT = 91, FIELD_LINK_RECOVERIES = 162, FIELD_LINK_SPEED = 164, FIELD_LINK_STATE = 165,
       FIELD_RECOVERY_ACTION = 230 };

#define DRAINED "/run/nvml-drained-%04x:%02x" /* Like the driver's flag, it is gone after a reboot. */

typedef struct { int card, instance; } device_t; /* Instance 0 is the whole card. */
typedef struct { char legacy_bus_id[16]; unsigned domain, bus, slot, device_id, subsystem_id; char bus_id[32]; } pci_t;
typedef struct { unsigned id, scope; long long time, latency; int type, status; unsigned long long value; } field_t;
typedef struct { unsigned char cluster[16]; int status; unsigned clique; unsigned char state; } fabric_t;
typedef struct { unsigned version; fabric_t fabric; } versioned_fabric_t;

static struct { int card; char key[32], value[96]; } answers[MAX_ANSWERS];
static device_t devices[MAX_CARDS][1 + MAX_INSTANCES];
static unsigned answer_count, listed_count;
static int listed[MAX_CARDS]; /* The cards that are not drained, by index. */

static const char *text(int card, const char *key) {
    for (unsigned n = 0; n < answer_count; n++)
        if (answers[n].card == card && !strcmp(answers[n].key, key))
            return answers[n].value;
    return NULL;
}

static long number(int card, const char *key) { return text(card, key) ? atol(text(card, key)) : 0; }

static const char *of_link(const char *key, unsigned link) {
    static __thread char name[32];
    snprintf(name, sizeof name, "%s%u", key, link);
    return name;
}

static int give_text(int card, const char *key, char *out, unsigned size) {
    snprintf(out, size, "%s", text(card, key));
    return SUCCESS;
}

#define GIVE(device, key, out) (text((device)->card, key) ? (*(out) = number((device)->card, key), SUCCESS) : NOT_SUPPORTED)

static int give_pci(const char *address, unsigned device, pci_t *out) {
    if (!address)
        return NOT_SUPPORTED;
    *out = (pci_t){.device_id = device << 16 | 0x10de};
    sscanf(address, "%x:%x:%x", &out->domain, &out->bus, &out->slot);
    snprintf(out->legacy_bus_id, sizeof out->legacy_bus_id, "%04X:%02X:%02X.0", out->domain, out->bus, out->slot);
    snprintf(out->bus_id, sizeof out->bus_id, "%08X:%02X:%02X.0", out->domain, out->bus, out->slot);
    return SUCCESS;
}

static void make_device_file(const char *name, unsigned minor) {
    char path[32];
    snprintf(path, sizeof path, "/dev/nvidia%s", name);
    if (mknod(path, S_IFCHR, makedev(NVIDIA_MAJOR, minor)) == 0)
        chmod(path, 0666);
}

/* A frozen process outlives SIGKILL, as one does that is stuck in the driver. */
static void hang(void) {
    system("d=/run/cgroup/freezer/wedged; mkdir -p $d; echo $PPID > $d/cgroup.procs; echo FROZEN > $d/freezer.state");
    pause();
}

static int is_drained(unsigned domain, unsigned bus) {
    char path[48];
    snprintf(path, sizeof path, DRAINED, domain, bus);
    return access(path, F_OK) == 0;
}

static int is_listed(int card) {
    pci_t pci;
    give_pci(text(card, "pci"), 0, &pci);
    return !is_drained(pci.domain, pci.bus);
}

int nvmlInitWithFlags(unsigned flags) {
    FILE *file = fopen("/hw/nvml", "r");
    if (!file)
        return DRIVER_NOT_LOADED;
    for (answer_count = 0; answer_count < MAX_ANSWERS; answer_count++) {
        __auto_type answer = &answers[answer_count];
        if (fscanf(file, "%d %31s %95[^\n]", &answer->card, answer->key, answer->value) != 3)
            break;
    }
    fclose(file);
    if (number(SYSTEM, "hung"))
        hang();
    if (number(SYSTEM, "error"))
        return number(SYSTEM, "error");
    make_device_file("ctl", 255);
    listed_count = 0;
    for (int card = 0; card < number(SYSTEM, "count"); card++) {
        if (is_listed(card))
            listed[listed_count++] = card;
        make_device_file(text(card, "minor"), number(card, "minor"));
        for (int instance = 0; instance <= MAX_INSTANCES; instance++)
            devices[card][instance] = (device_t){card, instance};
    }
    return SUCCESS;
}

int nvmlInit_v2(void) { return nvmlInitWithFlags(0); }
int nvmlShutdown(void) { return SUCCESS; }
int nvmlEventSetCreate(void **set) { *set = devices; return SUCCESS; }
int nvmlEventSetFree(void *set) { return SUCCESS; }
int nvmlSystemGetDriverVersion(char *out, unsigned size) { return give_text(SYSTEM, "version", out, size); }
int nvmlDeviceGetCount_v2(unsigned *out) { *out = listed_count; return SUCCESS; }

const char *nvmlErrorString(int code) {
    return code == GPU_IS_LOST ? "GPU is lost" : code == MISMATCH ? "Driver/library version mismatch" : "Unknown Error";
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, device_t **out) {
    if (index >= listed_count)
        return INVALID_ARGUMENT;
    *out = devices[listed[index]];
    return number(listed[index], "error");
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, device_t **out) {
    pci_t wanted, pci;
    give_pci(address, 0, &wanted);
    for (unsigned index = 0; index < listed_count; index++)
        if (!give_pci(text(listed[index], "pci"), 0, &pci) && !strcmp(pci.bus_id, wanted.bus_id))
            return nvmlDeviceGetHandleByIndex_v2(index, out);
    return NOT_FOUND;
}

int nvmlDeviceQueryDrainState(pci_t *pci, int *out) { *out = is_drained(pci->domain, pci->bus); return SUCCESS; }

int nvmlDeviceModifyDrainState(pci_t *pci, int drain) {
    char path[48];
    snprintf(path, sizeof path, DRAINED, pci->domain, pci->bus);
    drain ? close(creat(path, 0644)) : unlink(path);
    return SUCCESS;
}

int nvmlDeviceGetName(device_t *d, char *out, unsigned size) { return give_text(d->card, "model", out, size); }
int nvmlDeviceGetUUID(device_t *d, char *out, unsigned size) { return give_text(d->card, "uuid", out, size); }
int nvmlDeviceGetSerial(device_t *d, char *out, unsigned size) { return give_text(d->card, "serial", out, size); }
int nvmlDeviceGetIndex(device_t *d, unsigned *out) { *out = d->card; return SUCCESS; }
int nvmlDeviceGetMinorNumber(device_t *d, unsigned *out) { return GIVE(d, "minor", out); }
int nvmlDeviceGetPciInfo_v3(device_t *d, pci_t *out) { return give_pci(text(d->card, "pci"), number(d->card, "id"), out); }
int nvmlDeviceGetArchitecture(device_t *d, unsigned *out) { *out = AMPERE; return SUCCESS; }
int nvmlDeviceGetCurrPcieLinkWidth(device_t *d, unsigned *out) { return GIVE(d, "width", out); }
int nvmlDeviceGetCurrPcieLinkGeneration(device_t *d, unsigned *out) { *out = 1; return SUCCESS; } /* It idles. */
int nvmlDeviceGetMaxPcieLinkGeneration(device_t *d, unsigned *out) { *out = 4; return SUCCESS; }
int nvmlDeviceGetCurrentClocksThrottleReasons(device_t *d, unsigned long long *out) { return GIVE(d, "throttle", out); }
int nvmlDeviceGetCurrentClocksEventReasons(device_t *d, unsigned long long *out) { return GIVE(d, "throttle", out); }
int nvmlDeviceGetSupportedClocksThrottleReasons(device_t *d, unsigned long long *out) { *out = 0x1ff; return SUCCESS; }
int nvmlDeviceGetSupportedClocksEventReasons(device_t *d, unsigned long long *out) { *out = 0x1ff; return SUCCESS; }

/* Memory */

int nvmlDeviceGetEccMode(device_t *d, int *current, int *pending) { *current = *pending = 1; return SUCCESS; }

int nvmlDeviceGetTotalEccErrors(device_t *d, int uncorrected, int lifetime, unsigned long long *out) {
    return uncorrected ? GIVE(d, "ecc", out) : (*out = 0, SUCCESS);
}

int nvmlDeviceGetMemoryErrorCounter(device_t *d, int uncorrected, int lifetime, int place, unsigned long long *out) {
    enum { DRAM = 2 };
    return place == DRAM ? nvmlDeviceGetTotalEccErrors(d, uncorrected, lifetime, out) : NOT_SUPPORTED;
}

int nvmlDeviceGetRemappedRows(device_t *d, unsigned *corrected, unsigned *uncorrected, unsigned *pending, unsigned *failed) {
    *corrected = *uncorrected = 0;
    return GIVE(d, "remap_pending", pending) ?: GIVE(d, "remap_failed", failed);
}

int nvmlDeviceGetRetiredPagesPendingStatus(device_t *d, int *out) { return GIVE(d, "retire_pending", out); }

int nvmlDeviceGetRetiredPages(device_t *d, int double_bit, unsigned *count, unsigned long long *pages) {
    enum { INSUFFICIENT_SIZE = 7 };
    unsigned room = *count, retired = 0;
    int status = GIVE(d, "retired", &retired);
    *count = double_bit ? retired : 0;
    return status ?: room < *count ? INSUFFICIENT_SIZE : SUCCESS;
}

int nvmlDeviceGetRetiredPages_v2(device_t *d, int cause, unsigned *count, unsigned long long *pages, void *times) {
    return nvmlDeviceGetRetiredPages(d, cause, count, pages);
}

int nvmlDeviceGetFieldValues(device_t *d, int count, field_t *fields) {
    for (field_t *field = fields; field < fields + count; field++) {
        const char *key = field->id == FIELD_RECOVERY_ACTION ? "recovery"
                        : field->id == FIELD_LINK_COUNT      ? "links"
                        : field->id == FIELD_LINK_STATE      ? of_link("up", field->scope)
                        : field->id == FIELD_LINK_SPEED      ? of_link("up", field->scope)
                        : field->id == FIELD_LINK_RECOVERIES ? of_link("errors", field->scope)
                                                             : "";
        field->type = 1;
        field->value = 0xdead; /* As in the real library, it is junk unless the status is 0. */
        field->status = GIVE(d, key, &field->value);
    }
    return SUCCESS;
}

/* NVLink */

int nvmlDeviceGetNvLinkState(device_t *d, unsigned link, int *out) { return GIVE(d, of_link("up", link), out); }

int nvmlDeviceGetNvLinkRemotePciInfo_v2(device_t *d, unsigned link, pci_t *out) {
    return give_pci(text(d->card, of_link("remote", link)), 0, out);
}

int nvmlDeviceGetGpuFabricInfo(device_t *d, fabric_t *out) {
    *out = (fabric_t){.state = number(d->card, "fabric_state"), .status = number(d->card, "fabric_status")};
    return out->state ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetGpuFabricInfoV(device_t *d, versioned_fabric_t *out) { return nvmlDeviceGetGpuFabricInfo(d, &out->fabric); }

/* MIG */

int nvmlDeviceGetMigMode(device_t *d, unsigned *current, unsigned *pending) { return GIVE(d, "mig", current) ?: GIVE(d, "mig", pending); }
int nvmlDeviceGetMaxMigDeviceCount(device_t *d, unsigned *out) { *out = MAX_INSTANCES; return SUCCESS; }
int nvmlDeviceIsMigDeviceHandle(device_t *d, unsigned *out) { *out = d->instance > 0; return SUCCESS; }
int nvmlDeviceGetAttributes_v2(device_t *d, void *out) { memset(out, 0, 40); return SUCCESS; }
int nvmlDeviceGetGpuInstanceId(device_t *d, unsigned *out) { *out = d->instance; return SUCCESS; }
int nvmlDeviceGetComputeInstanceId(device_t *d, unsigned *out) { *out = 0; return SUCCESS; }

int nvmlDeviceGetMigDeviceHandleByIndex(device_t *d, unsigned index, device_t **out) {
    if (index >= number(d->card, "instances"))
        return NOT_FOUND;
    *out = &devices[d->card][1 + index];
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
