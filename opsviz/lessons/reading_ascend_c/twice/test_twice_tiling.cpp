#include <gtest/gtest.h>
#include "tiling_case_executor.h"
#include "twice_data.h"
using Call = gert::TilingContextPara;

TEST(TwiceTiling, NineOnFourCores) {
  Call::TensorDescription nine(
      {{9}, {9}}, ge::DT_FLOAT, ge::FORMAT_ND);
  struct {} compileInfo;
  Call call("Twice", {nine}, {nine}, &compileInfo,
            /* cores */ 4, /* UB */ 4096);

  TilingInfo plan;
  ASSERT_TRUE(ExecuteTiling(call, plan));
  auto* data = (TwiceData*)plan.tilingData.get();

  EXPECT_EQ(plan.blockNum, 3);
  EXPECT_EQ(data->share, 3);
}
