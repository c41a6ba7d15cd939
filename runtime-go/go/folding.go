package runtime

import "sync"

// Names as the file systems of macOS and Windows compare them. This is the twin of
// policy-core/src/paths/folding.rs, and builds everywhere so that its tests run everywhere.
// A letter stays one character, so that "?" in a glob keeps its meaning.

var (
	foldingOnce sync.Once
	// Each maps a character to the one that stands for it.
	foldedCases, foldedForms map[rune]rune
	composedPairs            map[[2]rune]rune
)

func readFoldingTables() {
	pairs := func(table string) map[rune]rune {
		folded := map[rune]rune{}
		for rest := []rune(table); len(rest) > 0; rest = rest[2:] {
			folded[rest[0]] = rest[1]
		}
		return folded
	}
	foldedCases, foldedForms, composedPairs = pairs(caseTable), pairs(formTable), map[[2]rune]rune{}
	for rest := []rune(compositionTable); len(rest) > 0; rest = rest[3:] {
		composedPairs[[2]rune(rest)] = rest[2]
	}
}

// charactersToFold gives nil for ASCII, which needs no table.
func charactersToFold(name string) []rune {
	for i := 0; i < len(name); i++ {
		if name[i] >= 0x80 {
			foldingOnce.Do(readFoldingTables)
			return []rune(name)
		}
	}
	return nil
}

func foldedBy(table map[rune]rune, c rune) rune {
	if folded, differs := table[c]; differs {
		return folded
	}
	return c
}

// foldCaseAlone is how Windows compares.
func foldCaseAlone(name string) string {
	characters := charactersToFold(name)
	if characters == nil {
		return lowerASCII(name)
	}
	for i, c := range characters {
		characters[i] = foldedBy(foldedCases, c)
	}
	return string(characters)
}

// foldCaseAndAccents is how macOS compares: an accent may be part of its letter, or follow it.
func foldCaseAndAccents(name string) string {
	characters := charactersToFold(name)
	if characters == nil {
		return lowerASCII(name)
	}
	folded := characters[:0]
	for _, c := range characters {
		c = foldedBy(foldedForms, foldedBy(foldedCases, c))
		if last := len(folded) - 1; last >= 0 {
			if whole := composedOf(folded[last], c); whole != 0 {
				folded[last] = whole
				continue
			}
		}
		folded = append(folded, c)
	}
	return string(folded)
}

// composedOf gives zero for two characters that stay two.
func composedOf(first, second rune) rune {
	// Hangul syllables are numbered by their parts (Unicode, section 3.12).
	const syllables, leads, vowels, tails = 0xac00, 0x1100, 0x1161, 0x11a7
	const leadCount, vowelCount, tailCount = 19, 21, 28
	switch syllable := first - syllables; {
	case first >= leads && first < leads+leadCount && second >= vowels && second < vowels+vowelCount:
		return syllables + ((first-leads)*vowelCount+second-vowels)*tailCount
	case syllable >= 0 && syllable < leadCount*vowelCount*tailCount && syllable%tailCount == 0 && second > tails && second < tails+tailCount:
		return first + second - tails
	}
	return composedPairs[[2]rune{first, second}]
}
