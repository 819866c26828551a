package machine

import (
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/role"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var errNotAuthorized = status.Error(codes.PermissionDenied, "not authorized")

var (
	changingMethods = []string{
		"ApplyConfiguration", "BlockDeviceWipe", "Bootstrap", "EtcdAlarmDisarm", "EtcdForfeitLeadership", "EtcdLeaveCluster", "EtcdRecover",
		"EtcdRemoveMemberByID", "ImagePull", "MetaDelete", "MetaWrite", "Reboot", "Reset", "Rollback", "ServiceRestart",
		"ServiceStart", "ServiceStop", "Shutdown", "Upgrade",
	}
	operatorMethods = []string{"EtcdAlarmDisarm", "EtcdSnapshot", "ImagePull", "Reboot", "ServiceRestart", "ServiceStart", "ServiceStop", "Shutdown"}
	backupMethods   = []string{"EtcdAlarmList", "EtcdMemberList", "EtcdSnapshot", "EtcdStatus"}
	secretMethods   = []string{"Copy", "GenerateClientConfiguration", "GenerateConfiguration", "Kubeconfig", "Read"}
)

func (c *call) authorize(sys *system) error {
	if c.separateServer(sys) || c.mode == maintenancePort && c.name() == "ApplyConfiguration" {
		return nil
	}
	allowed := []role.Role{role.Admin}
	switch name := c.name(); {
	case slices.Contains(operatorMethods, name):
		allowed = append(allowed, role.Operator)
	case !slices.Contains(changingMethods, name) && !slices.Contains(secretMethods, name):
		allowed = append(allowed, role.Operator, role.Reader)
	}
	if slices.Contains(backupMethods, c.name()) {
		allowed = append(allowed, role.EtcdBackup)
	}
	if !c.roles.IncludesAny(role.MakeSet(allowed...)) {
		return errNotAuthorized
	}
	return nil
}
