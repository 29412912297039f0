// RUN: memopt-report %s --allow-unregistered-dialect --function main | FileCheck %s
// RUN: echo '["my.send"]' > %t.toml && echo 'reads = [0]' >> %t.toml
// RUN: memopt-report %s --allow-unregistered-dialect --op-semantics %t.toml | FileCheck %s --implicit-check-not="'my.send'" --check-prefix=DECLARED

// CHECK:      4.00 KiB memref<1024xf32> {{.*}} it escapes through 'my.send'
// CHECK:      Unknown ops that block reuse
// CHECK:      my.send 5.00 KiB 2
// CHECK-NEXT: my.log 8 B 1

// DECLARED: my.log 8 B 1

func.func private @forward(%data: memref<256xf32>) {
  "my.send"(%data) : (memref<256xf32>) -> ()
  return
}

func.func @main() {
  %tiny = memref.alloc() : memref<2xf32>
  "my.log"(%tiny) : (memref<2xf32>) -> ()
  %large = memref.alloc() : memref<1024xf32>
  "my.send"(%large) : (memref<1024xf32>) -> ()
  %indirect = memref.alloc() : memref<256xf32>
  call @forward(%indirect) : (memref<256xf32>) -> ()
  return
}
