// Executes a transfer of the Tensor Data Mover, a row at a time.
#pragma once

#include "model/layout/tdm/tdm_transfer.hpp"
#include "model/wave/state/step.hpp"

namespace wavecheck::wave {

// Moves the tile, and then arrives on its barrier. Bytes outside their allocation or outside LDS
// read as zeros and are not written; the first such stretch of each is a stray access. Observers
// see the rest as accesses of up to 32 lanes and 16 bytes a lane, whatever EXEC is.
// Throws as layout::for_each_run does.
void transfer_tensor(Wave& wave, const Step* step, const layout::TdmTransfer& transfer,
                     layout::TdmDirection direction);

}  // namespace wavecheck::wave
