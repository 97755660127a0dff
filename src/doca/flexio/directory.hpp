// Kernels name queues, windows and handlers by number, and the host may destroy one at any time.
#pragma once

#include <fmt/format.h>

#include "base/fork.hpp"
#include "doca/dpa/activation.hpp"

namespace softdpu::doca::flexio {

/// Each kind has numbers of its own, so that a kernel which mixes two up is told so.
struct Numbers {
    const char* kind;
    uint32_t first;
    uint32_t count;
};

/// The objects of a class that has `numbers`, by the low 16 bits of each one's `number`.
template <class T>
class Directory {
public:
    /// One that no object has. Numbers are reused late.
    static uint32_t draw() {
        Table& table = tables.get();
        for (uint32_t tries = 0; tries < T::numbers.count; ++tries) {
            const uint32_t number = T::numbers.first + table.drawn++ % T::numbers.count;
            if (table.slot(number).object == nullptr) return number;
        }
        throw diag::Failure(diag::limit_exceeded, fmt::format("a program can have {} of {}",
                                                              T::numbers.count, T::numbers.kind));
    }

    /// Null if there is none. It stays valid for the grace section.
    static T* find(uint32_t number) {
        T* object = tables.get().slot(number).object.load();
        return object != nullptr && object->number == number ? object : nullptr;
    }

    /// Whether the host has destroyed an object of that number.
    static bool had(uint32_t number) {
        return number != 0 && tables.get().slot(number).retired.load() == number;
    }

    /// Declare it last, so that kernels find only whole objects.
    class Listing {
    public:
        explicit Listing(T& object) : number_(object.number) {
            tables.get().slot(number_).object = &object;
        }
        Listing(const Listing&) = delete;
        Listing& operator=(const Listing&) = delete;
        ~Listing() {
            Slot& slot = tables.get().slot(number_);
            slot.retired = number_;
            slot.object = nullptr;
            grace::wait();
        }

    private:
        uint32_t number_;
    };

private:
    struct Slot {
        std::atomic<T*> object;
        std::atomic<uint32_t> retired;
    };
    struct Table {
        Slot& slot(uint32_t number) const {
            return reinterpret_cast<Slot*>(slots.data())[number & UINT16_MAX];
        }

        Mapping slots = Mapping::anonymous((UINT16_MAX + 1) * sizeof(Slot));
        std::atomic<uint32_t> drawn{0};
    };

    static inline PerProcess<Table> tables;
};

}  // namespace softdpu::doca::flexio
