package runtime

import "syscall"

// hiddenVariables maps each variable that was taken out of the environment to the rule that hid it.
var hiddenVariables map[string]*listEntry

// urlPassword is the entry that matches by value.
const urlPassword = "@URL-PASSWORD"

type variableRule struct {
	listEntry
	glob string
	// letters is what a name must hold to be worth the matcher, which start-up has no time for.
	letters uint32
}

// lettersOf gives one bit for each capital letter in text.
func lettersOf(text string) (letters uint32) {
	for i := 0; i < len(text); i++ {
		if letter := text[i] - 'A'; letter < 26 {
			letters |= 1 << letter
		}
	}
	return letters
}

func readVariableRules(section string) (rules []variableRule) {
	rules = make([]variableRule, 0, 112)
	eachRecord(section, func(r record) {
		_, entry := r.readEntry()
		for r != "" {
			glob := r.field()
			fixed, _ := cut(glob, '[')
			if glob == urlPassword {
				fixed = ""
			}
			rules = append(rules, variableRule{entry, glob, lettersOf(fixed)})
		}
	})
	return rules
}

func (r *variableRule) matches(name, value string) bool {
	if r.glob == urlPassword {
		return isURLWithPassword(value)
	}
	return matchesGlob(r.glob, name)
}

// ruleHiding gives nil for a variable that stays visible.
func ruleHiding(rules []variableRule, name, value string) *listEntry {
	name = upperASCII(name)
	lacking := ^lettersOf(name)
	var search denialSearch
	for i := len(rules) - 1; i >= 0; i-- {
		if rules[i].letters&lacking == 0 && rules[i].matches(name, value) && search.endsAt(&rules[i].listEntry) {
			break
		}
	}
	return search.denial
}

func hideVariables() {
	rules := readVariableRules(linkedVariables)
	if len(rules) == 0 {
		return
	}
	for _, pair := range syscall.Environ() {
		name, value := cut(pair, '=')
		if entry := ruleHiding(rules, name, value); entry != nil && name != "" {
			if hiddenVariables == nil {
				hiddenVariables = map[string]*listEntry{}
			}
			hiddenVariables[variableKey(name)] = entry
			syscall.Unsetenv(name)
		}
	}
	if hiddenVariables != nil {
		eraseFromInitialEnvironment(hiddenVariables)
	}
}

// testTempVariable is where t.TempDir looks first, since Go 1.26.
const testTempVariable = "GOTMPDIR"

func nameTestScratch(folder string) {
	if value, _ := syscall.Getenv(testTempVariable); policy.testBinary && value != "" {
		syscall.Setenv(testTempVariable, folder)
	}
}

// CheckGetenv follows a look-up by name. It can only tell, since Getenv has no error to return.
func CheckGetenv(name string, found bool) {
	if !enforcing {
		return
	}
	if found && (namesScratch(name) || policy.testBinary && name == testTempVariable) {
		makeScratch()
	} else if entry := hiddenVariables[variableKey(name)]; entry != nil && !found {
		askOrDeny(opEnv, name, wording{entry: entry})
	}
}

// CheckEnviron precedes a listing of the environment, which shows the scratch folder's name.
func CheckEnviron() {
	if enforcing {
		makeScratch()
	}
}
