// The test plugin does what the first byte of a command says, with the rest as its argument.
#ifndef TEST_UROM_PLUGIN_H
#define TEST_UROM_PLUGIN_H

enum { puppet_version = 42 };

enum puppet_order {
    puppet_echo = 'e',
    puppet_hold = 'h',     ///< Echoes after the next command's answer.
    puppet_decline = 'd',  ///< Echoes, with the status AGAIN.
    puppet_variable = 'v',
    puppet_pid = 'p',
    puppet_cpus = 'c',
    puppet_member = 'm',  ///< "ID ADDRESS" gives "address segment handle key".
    puppet_overflow = 'o',
    puppet_stray = 's',  ///< Answers with a wrong urom_context.
    puppet_crash = 'x',
    puppet_spin = 'l',
};

#endif
