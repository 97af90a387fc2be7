/* In OpenCL, an integer division by zero or a conversion that is out of range gives some value, and the
 * kernel goes on. To LLVM the first never happens and the second gives poison.
 *
 * Every version therefore drops a whole vector division for a zero in one lane. From 17 on, LLVM also drops
 * the code after a branch on poison, and later versions drop tests of a divisor for zero.
 *
 * Needs: a module that none of our passes has simplified yet. */
#include "frontend/passes/passes.h"

enum { LLVM_DROPS_CODE = LLVM_VERSION_MAJOR >= 17 };

static void avoid_zero_divisor(LLVMBuilderRef builder, LLVMValueRef division)
{
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    LLVMTypeRef type = LLVMTypeOf(divisor);
    if (!LLVM_DROPS_CODE && LLVMGetTypeKind(type) != LLVMVectorTypeKind && !LLVMIsConstant(divisor))
        return; /* not worth two instructions */
    position_before(builder, division);
    LLVMValueRef is_zero = LLVMBuildIsNull(builder, divisor, "");
    LLVMValueRef one = LLVMConstNeg(LLVMConstAllOnes(type));
    LLVMSetOperand(division, 1, LLVMBuildSelect(builder, is_zero, one, divisor, ""));
}

static void freeze_result(LLVMBuilderRef builder, LLVMValueRef instr)
{
    position_before(builder, LLVMGetNextInstruction(instr));
    LLVMValueRef frozen = LLVMBuildFreeze(builder, instr, "");
    LLVMReplaceAllUsesWith(instr, frozen);
    LLVMSetOperand(frozen, 0, instr);
}

void define_results(LLVMModuleRef module)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    EACH_FUNCTION (function, module) {
        EACH_INSTRUCTION (instr, function) {
            LLVMOpcode op = LLVMGetInstructionOpcode(instr);
            if (op == LLVMUDiv || op == LLVMSDiv || op == LLVMURem || op == LLVMSRem)
                avoid_zero_divisor(builder, instr);
            else if (LLVM_DROPS_CODE && (op == LLVMFPToSI || op == LLVMFPToUI))
                freeze_result(builder, instr);
        }
    }
    LLVMDisposeBuilder(builder);
}
