// Connects the library to the collector.

#include "collector/messages/library.h"
#include "collector/messages/loaded_objects.h"
#include "runtime/safe/amount_hooks/start_hooks.h"
#include "runtime/safe/kernel/own_library.h"

void strobo_start_messages_v1() noexcept {
    strobo::messages::count_objects_at_start();
    if (const strobo::AmountHooks* hooks = strobo::messages::collector_hooks())
        hooks->list_as_own(strobo::own_library());
}
