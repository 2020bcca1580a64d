// Imports that tensor programs seldom need, called directly.
util.func public @main(%x: !hal.buffer_view) -> !hal.buffer_view {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c12 = arith.constant 12 : index
  %c16 = arith.constant 16 : index
  %any = arith.constant -1 : i64
  %forever = arith.constant -1 : i32
  %pattern = arith.constant 513 : i16
  %none = util.null : !hal.fence
  %text = util.buffer.constant : !util.buffer = "abcdefgh"
  %device = hal.devices.get %c0 : !hal.device
  %allocator = hal.device.allocator<%device : !hal.device> : !hal.allocator
  %memory = hal.memory_type<"HostVisible|DeviceLocal"> : i32
  %usage = hal.buffer_usage<"Transfer|Mapping"> : i32
  %buffer = hal.allocator.allocate<%allocator : !hal.allocator> affinity(%any) type(%memory) usage(%usage) : !hal.buffer{%c16}

  %commands = hal.command_buffer.create device(%device : !hal.device) mode(OneShot) categories(Transfer) affinity(%any) : !hal.command_buffer
  hal.command_buffer.update_buffer<%commands : !hal.command_buffer> source(%text : !util.buffer{%c8})[%c4] target(%buffer : !hal.buffer)[%c0] length(%c4) flags("None")
  hal.command_buffer.fill_buffer<%commands : !hal.command_buffer> target(%buffer : !hal.buffer)[%c4, %c4] pattern(%pattern : i16) flags("None")
  hal.command_buffer.finalize<%commands : !hal.command_buffer>
  %executed = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
  hal.device.queue.execute<%device : !hal.device> affinity(%any) wait(%none) signal(%executed) commands(%commands) flags("None")
  %updated = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
  hal.device.queue.update<%device : !hal.device> affinity(%any) wait(%executed) signal(%updated)
      source(%text : !util.buffer)[%c0] target(%buffer : !hal.buffer)[%c8] length(%c4) flags("None")
  %status = hal.fence.await until([%updated]) timeout_millis(%forever) flags("None") : i32

  %input = hal.buffer_view.buffer<%x : !hal.buffer_view> : !hal.buffer
  %length = hal.buffer.length<%input : !hal.buffer> : index
  %rank = hal.buffer_view.rank<%x : !hal.buffer_view> : index
  %sum = arith.addi %length, %rank : index
  %word = arith.index_cast %sum : index to i32
  %tail = hal.buffer.subspan<%buffer : !hal.buffer>[%c12, %c4] : !hal.buffer
  hal.buffer.store<%tail : !hal.buffer>[%c0] value(%word : i32)

  %type = hal.buffer_view.element_type<%x : !hal.buffer_view> : i32
  %encoding = hal.buffer_view.encoding_type<%x : !hal.buffer_view> : i32
  %y = hal.buffer_view.create buffer(%buffer : !hal.buffer)[%c0, %c16] shape([%c16]) type(%type) encoding(%encoding) : !hal.buffer_view
  util.return %y : !hal.buffer_view
}
