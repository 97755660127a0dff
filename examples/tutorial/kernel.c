// Runs on the DPA, and reads the host's memory through a window.
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>

__dpa_rpc__ uint64_t count_words(uint64_t mmap, uint64_t address) {
    const char* text = (const char*)doca_dpa_dev_mmap_get_external_ptr(mmap, address);
    uint64_t words = 0;
    for (char last = ' ', letter = *text; letter != '\0'; last = letter, letter = *++text)
        words += last == ' ' && letter != ' ';
    return words;
}
