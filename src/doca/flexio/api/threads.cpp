#include "doca/flexio/threads.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::flexio;

flexio_status flexio_event_handler_create(flexio_process* process,
                                          flexio_event_handler_attr* attributes,
                                          flexio_event_handler** handler) {
    LACKS("continuable event handlers");
    return status_of(__func__, [&] {
        live<Process>(process).make<EventHandler>(handler, *non_null(attributes, "the attributes"));
    });
}

flexio_status flexio_event_handler_destroy(flexio_event_handler* handler) {
    return status_of(__func__, [&] { destroy_part<EventHandler>(handler); });
}

flexio_status flexio_event_handler_run(flexio_event_handler* handler, uint64_t argument) {
    return status_of(__func__, [&] { live<EventHandler>(handler).run(argument); });
}

flexio_thread* flexio_event_handler_get_thread(flexio_event_handler* handler) {
    return entry_value(__func__, [&] { return live<EventHandler>(handler).thread.get(); });
}

uint32_t flexio_event_handler_get_id(flexio_event_handler* handler) {
    return entry_value(
        __func__, [&] { return live<EventHandler>(handler).number - EventHandler::numbers.first; });
}

uint32_t flexio_event_handler_get_activation_id(flexio_event_handler* handler) {
    return entry_value(__func__, [&] { return live<EventHandler>(handler).number; });
}

flexio_status flexio_cmdq_create(flexio_process* process, flexio_cmdq_attr* attributes,
                                 flexio_cmdq** queue) {
    return status_of(__func__, [&] {
        live<Process>(process).make<CommandQueue>(queue, *non_null(attributes, "the attributes"));
    });
}

flexio_status flexio_cmdq_destroy(flexio_cmdq* queue) {
    return status_of(__func__, [&] { destroy_part<CommandQueue>(queue); });
}

flexio_status flexio_cmdq_task_add(flexio_cmdq* queue, flexio_func_t* function, uint64_t argument) {
    return status_of(__func__, [&] { live<CommandQueue>(queue).add(function, argument); });
}

flexio_status flexio_cmdq_state_running(flexio_cmdq* queue) {
    return status_of(__func__, [&] { live<CommandQueue>(queue).start(); });
}

int flexio_cmdq_is_empty(flexio_cmdq* queue) {
    return entry_value(__func__, [&] { return live<CommandQueue>(queue).empty() ? 1 : 0; });
}
