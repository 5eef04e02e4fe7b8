//! Cuts the network by refusing its sockets, which covers every protocol on every kernel.

use std::{collections::BTreeMap, env::consts::ARCH};

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// On x86-64 each call has a second number, with this bit.
const X32: i64 = 0x4000_0000;

pub(super) fn filter() -> Result<BpfProgram, BackendError> {
    let is_not = |family: i32| SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64);
    let is_remote = SeccompRule::new(vec![is_not(libc::AF_UNIX)?, is_not(libc::AF_NETLINK)?])?;
    let mut refused = BTreeMap::new();
    // A ring can open a socket without the system call.
    for (call, rules) in [(libc::SYS_socket, vec![is_remote]), (libc::SYS_io_uring_setup, vec![])] {
        #[allow(clippy::useless_conversion, reason = "the number is narrower on 32-bit systems")]
        let call = i64::from(call);
        refused.extend([(call, rules.clone()), (call | X32, rules)]);
    }
    let refusal = SeccompAction::Errno(libc::ENETUNREACH as u32);
    SeccompFilter::new(refused, SeccompAction::Allow, refusal, ARCH.try_into()?)?.try_into()
}
