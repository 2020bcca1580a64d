/* Nordic nRF52833 and nRF52840, at 64 MHz. */
#include "ireego-nrf.h"

#define UICR_APPROTECT REG(0x10001208)
#define APPROTECT_DISABLE REG(0x40000558)
#define NVMC_ICACHECNF REG(0x4001E540)

void ireego_port_init(void) {
  /* Newer revisions shut the probe out unless the firmware repeats what the UICR says. */
  APPROTECT_DISABLE = UICR_APPROTECT;
  NVMC_ICACHECNF = 1;
  start_crystal_and_uart();
}
