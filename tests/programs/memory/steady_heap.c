// Two threads keep replacing small blocks, so each of 16 functions holds 1,000,000 bytes nearly all the time,
// and allocates 20,000,000. Taking the peak where the sample is largest would overstate that.
#include "holding.h"

enum { kSites = 16, kBlocks = 2000, kBytes = 500, kRounds = 20 };

#define EACH_SITE(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_SITE(number) \
    OWN_FRAME void* site_##number(void) { return kept(malloc(kBytes)); }
EACH_SITE(DEFINE_SITE)
#define LIST_SITE(number) site_##number,
static void* (*const sites[kSites])(void) = {EACH_SITE(LIST_SITE)};

static void* blocks[kSites][kBlocks];

static void* replace_blocks(void* half) {
    for (int round = 0; round < kRounds; round++) {
        for (intptr_t block = (intptr_t)half; block < kBlocks; block += 2) {
            for (int site = 0; site < kSites; site++) {
                free(blocks[site][block]);
                blocks[site][block] = sites[site]();
            }
        }
    }
    return NULL;
}

int main(void) {
    const pthread_t other = start_thread(replace_blocks, (void*)1);
    replace_blocks(NULL);
    join_thread(other);
}
